package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// A StatusLine is rewritten on a terminal. Elsewhere a line is added now and then.
type StatusLine struct {
	out      io.Writer
	terminal bool
	shown    time.Time
}

const eraseLine = "\r\x1b[K"

// NewStatusLine returns one that shows nothing for work that is over at once.
func NewStatusLine(out io.Writer) *StatusLine {
	file, ok := out.(*os.File)
	return &StatusLine{out: out, terminal: ok && term.IsTerminal(int(file.Fd())), shown: time.Now()}
}

// Show shows a text, if it is time to.
func (l *StatusLine) Show(text func() string) {
	switch since := time.Since(l.shown); {
	case l.terminal && since >= 200*time.Millisecond:
		fmt.Fprint(l.out, eraseLine, text())
	case since >= 10*time.Second:
		fmt.Fprintln(l.out, text())
	default:
		return
	}
	l.shown = time.Now()
}

// Clear makes way for other output.
func (l *StatusLine) Clear() {
	if l.terminal {
		fmt.Fprint(l.out, eraseLine)
	}
}
