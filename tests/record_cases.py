"""Records of our own making, which both Python and the page must read as given here."""

LONG_COMMENT = "C[" + "a \\] (;B[a1\\]) " * 100_000 + "]"

# The text, a board to go with it, then Black's stones, White's, and who moves next.
READ = {
    "no moves": ("(;FF[4]GM[11]SZ[5])", None, "", "", "black"),
    "defaults": ("(;B[k11])", None, "k11", "", "white"),
    "oblong": ("(;GM[11]SZ[3:5];B[c5];W[A5])", None, "c5", "a5", "black"),
    "small letters": ("(;ff[4]gm[11]sz[5];b[A2];w[Swap-Pieces])", None, "", "b1", "black"),
    "spelled out": ("(;GaMe[11]SiZe[5]AddBlack[a1];White[b2])", None, "a1", "b2", "black"),
    "swap-pieces": ("(;SZ[5];B[a2];W[swap-pieces];B[a2])", None, "a2", "b1", "white"),
    "swap-sides": ("(;SZ[5];B[a2];W[swap-sides])", None, "a2", "", "white"),
    "old swap": ("(;SZ[5];B[a2];W[SWAP];W[c3])", None, "a2", "c3", "black"),
    "old swap-pieces": ("(;SZ[5];B[a2];W[swap-pieces];C[x];W[c3])", None, "a2", "c3", "black"),
    "swap of a set-up": ("(;SZ[5]AB[a2];W[swap];B[c3])", None, "c3", "b1", "white"),
    "passes": ("(;SZ[5];B[a1];W[pass];B[a2];W[])", None, "a1 a2", "", "black"),
    "out of turn": ("(;SZ[5];W[a1];W[a2];B[b1];B[b2])", None, "b1 b2", "a1 a2", "white"),
    "late set-up": ("(;SZ[5];B[a1];W[a2];AE[a1]AB[a2][e5]PL[W])", None, "a2 e5", "", "white"),
    "rectangle": ("(;SZ[5]AW[b1:c2])", None, "", "b1 c1 b2 c2", "black"),
    "move last": ("(;SZ[5];BL[3]C[W[a1\\]]B[b2];WL[1] W [c3])", None, "b2", "c3", "black"),
    "variations": ("(;SZ[5];B[a1](;W[a2](;B[a3])(;B[b3]))(;W[z9]))", None, "a1 a3", "a2", "white"),
    "past the win": ("(;SZ[2];B[a1];W[b1];B[a2];W[b2])", None, "a1 a2", "b1 b2", "black"),
    "collection": ("Mail (sic)\n(;SZ[5];B[a1])\n(;SZ[7];B[g7])", None, "a1", "", "white"),
    "long comment": (f"(;SZ[5]{LONG_COMMENT};B[b2])", None, "b2", "", "white"),
    "deep": ("(;SZ[5]" + "(;" * 1500 + "B[a1]" + ")" * 1501, None, "a1", "", "white"),
    "little golem": ("(;FF[4]SZ[13];W[ld];B[swap];W[am];B[ab])", None, "a13", "a2 d12", "black"),
    "morat": ("(;FF[4]GM[y]SZ[5];W[e1];B[a5])", None, "a5", "e1", "white"),
    "morat hex": ("(;GM[hex]AP[morat-hex:0.1]SZ[5];W[e1];B[a4])", None, "e1", "a4", "black"),
    "y swap": ("(;GM[y]SZ[5];B[b1];W[swap-pieces])", None, "", "b1", "black"),
    "wide y": ("(;GM[y]SZ[30];B[ad1];W[a30])", None, "ad1", "a30", "black"),
    "hexgui y": ("(;GM[11]SZ[5];B[e5];W[b4];B[a5])", "triangle:5", "e1 a5", "b3", "white"),
    "morat with board": ("(;GM[y]SZ[5];B[b4])", "triangle:5", "b4", "", "white"),
    "bent": ("(;GM[y]YB[bent:4];B[14];W[0])", None, "14", "0", "black"),
    "bent from the user": ("(;GM[y];B[14])", "bent:4", "14", "", "white"),
    "link": ("https://hexworld.org/board/#9r9c1,b3:sc6i9:p", None, "c6", "c2 i9", "white"),
    "link sides": ("hexworld.org/board/#5mn,a2:Sc3", None, "a2", "c3", "black"),
    "link future": ("https://hexworld.org/board/#3x12c1,a12,b2b3", None, "a12", "", "white"),
    "link quoted": ("\n https://hexworld.org/board/#5%2Ca2%3As\n", None, "", "b1", "black"),
    "link spaced": ("https://hexworld.org/board/#5c1, a2b3", None, "a2", "b3", "black"),
    "link in prose": ("See [it](https://hexworld.org/board/#5,a2).", None, "a2", "", "white"),
    "link bare": ("#11", None, "", "", "black"),
}

# A player's name, the character set that the file declares, and the one that it is saved in.
CHARSETS = [
    ("Иван", "windows-1251", "cp1251"),
    ("能", "Shift_JIS", "shift_jis"),  # its second byte is a backslash
    ("Renée", "ISO-8859-1", "utf-8"),
    ("Renée", "UTF-8", "cp1252"),
    ("Renée", "unheard-of", "cp1252"),
]

# The text, then the winner and how the game ended off the board.
RESULTS = [
    ("(;SZ[5];B[a1])", None, None),
    ("(;SZ[5]RE[B+Resign];B[a1])", "black", "resign"),
    ("(;SZ[5]RE[w+t])", "white", "time"),
    ("(;SZ[5]RE[Void])", None, None),
    ("(;SZ[5];B[a1];W[FORFEIT])", "black", "forfeit"),
    ("(;SZ[2]RE[W+R];B[a1];W[b1];B[a2])", "black", None),
    ("(;SZ[5]RE[B];W[aa])", "black", None),
    ("(;SZ[5]SO[http://www.littlegolem.com];W[resign])", "white", "resign"),
    ("#5,a1:rw", "black", "resign"),
    ("#5,a1:fb", "white", "forfeit"),
]

# The text, a board to go with it, and part of the message.
REFUSED = {
    "empty": (" \n", None, "the record is empty"),
    "prose": ("a1 b2 c3", None, "this is not SGF"),
    "go": ("(;GM[1]SZ[19];B[pd])", None, "GM[1] is neither Hex"),
    "taken": ("(;SZ[5];B[a1];W[b2];B[B2])", None, "move 3 (black b2) is illegal: cell b2 is taken"),
    "off board": ("(;SZ[5];B[a1];W[f1])", None, "move 2 (white f1) is illegal: hex:5 has no cell"),
    "off y": ("(;GM[y]SZ[5];B[e2])", None, "move 1 (black e2) is illegal: triangle:5 has no cell"),
    "off hexgui y": ("(;GM[11]SZ[5];B[b1])", "triangle:5", "HexGui's triangle:5 has no cell 'b1'"),
    "early swap": ("(;SZ[5];B[swap])", None, "move 1 (black swap) is illegal: a swap can only"),
    "late swap": ("(;SZ[5];B[a1];W[a2];B[a3];W[swap-sides])", None, "move 4 (white swap-sides)"),
    "swap back": ("(;SZ[5];B[a2];W[swap];B[swap])", None, "move 3 (black swap)"),
    "oblong swap": ("(;SZ[3:4];B[a1];W[swap-pieces])", None, "on an oblong board"),
    "bad set-up": ("(;SZ[5]AB[z9])", None, "bad set-up in AB: hex:5 has no cell 'z9'"),
    "bad player": ("(;SZ[5]PL[x])", None, "PL[x] names neither"),
    "bad size": ("(;SZ[big])", None, "SZ[big] is not a board size"),
    "huge size": ("(;SZ[999999])", None, "from 2 to 19"),
    "other size": ("(;GM[11]SZ[5])", "triangle:7", "played on triangle:5, not on triangle:7"),
    "other board": ("(;GM[y]YB[bent:4])", "bent:5", "played on bent:4, not on bent:5"),
    "a path": ("(;GM[y]YB[board.json])", None, "unknown board 'board.json'"),
    "no seed": ("(;GM[y]YB[mudcrack:30])", None, "has no seed"),
    "newer": ("(;GM[y]YV[2]YB[bent:4])", None, "newer version"),
    "bad board": (
        '(;GM[y]YD[{"neighbours":[[1\\],[0,2\\],[1\\]\\],"sides":[[0,1\\],[1,2\\],[2,0\\]\\]}])',
        None,
        "bad board in the record: it is not a triangulated disc",
    ),
    "cut short": ("(;SZ[5];B[a1]", None, "cut short"),
    "cut in a value": ("(;SZ[5];B[a1)", None, "cut short"),
    "no value": ("(;SZ[5]\n;B;W[a1])", None, "bad SGF on line 2: unexpected ';'"),
    "stray": ("(;SZ[5]\n\n%)", None, "bad SGF on line 3: unexpected '%'"),
    "too deep": ("(;" * 100_000, None, "nested past the limit of 2,000"),
    "only brackets": ("(" * 100_000, None, "nested past the limit of 2,000"),
    "too many items": ("(" + ";" * 500_001 + ")", None, "limit of 500,000 SGF items"),
    "too many moves": ("(;SZ[2]" + ";B[];W[]" * 2000 + ")", None, "limit of 2,500 moves"),
    "too much set-up": ("(;SZ[19]AB" + "[a1:s19]" * 50 + ")", None, "limit of 10,000 stones"),
    "too large": (" " * 8_000_001, None, "limit of 8,000,000 bytes"),
    "link taken": ("#5,a1b2a1", None, "move 3 (black a1) is illegal: cell a1 is taken"),
    "link junk": ("#5,a1:x", None, "move 2 (white :x) is illegal: it is not a move"),
    "link head": ("#5q,a1", None, "cannot read the link's board"),
    "link long": ("#5," + ":p" * 20_000, None, "limit of 20,000 characters"),
}
