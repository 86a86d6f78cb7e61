"""This package makes Ginny a Go Text Protocol (GTP) engine for programs such as HexGui."""
