const all = (selector) => document.querySelectorAll(selector);
const [moves, last] = [all("#moves")[0], all("#caption > p").length - 1];
let frame = Number(document.body.dataset.frame);

function show(wanted) {
  frame = Math.max(wanted & 1, Math.min(wanted, last - 1 + (wanted & 1)));
  for (const part of all("[data-first]")) {
    part.toggleAttribute("hidden", frame < part.dataset.first || frame > part.dataset.last);
  }
  for (const button of all("td button")) {
    button.ariaCurrent = Number(button.dataset.go) === frame;
    if (button.ariaCurrent !== "true") continue;
    const row = button.closest("tr");
    const [top, room] = [row.offsetTop, moves.clientHeight - 2 * row.offsetHeight];
    moves.scrollTop = Math.max(top - room, Math.min(moves.scrollTop, top - 2 * row.offsetHeight));
  }
}

function press(key) {
  const other = frame % 2 ? frame + 1 : frame - 1; // a move, and the line in its place
  const targets = { Home: 0, ArrowLeft: frame - 2, ArrowRight: frame + 2, End: last - 1, l: other };
  if (key in targets) show(targets[key]);
  return key in targets;
}

addEventListener("keydown", (event) => {
  if (!(event.altKey || event.ctrlKey || event.metaKey) && press(event.key)) event.preventDefault();
});
addEventListener("click", ({ target }) => {
  const { go, key } = target.closest("[data-go], [data-key]")?.dataset ?? {};
  if (go) show(Number(go));
  else press(key);
});
show(frame);
