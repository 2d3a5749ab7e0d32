package report

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// pad makes the cells of each column equally wide.
func pad(rows [][]string) (padded [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		row = slices.Clone(row)
		for i, cell := range row {
			row[i] += strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))
		}
		padded = append(padded, row)
	}
	return padded
}

func align(rows [][]string, gap string) (lines []string) {
	for _, row := range pad(rows) {
		lines = append(lines, strings.TrimRight(strings.Join(row, gap), " "))
	}
	return lines
}

func box(rows [][]string) (lines []string) {
	rows = pad(rows)
	var dashes []string
	for _, cell := range rows[0] {
		dashes = append(dashes, strings.Repeat("-", utf8.RuneCountInString(cell)))
	}
	rule := "+-" + strings.Join(dashes, "-+-") + "-+"
	for _, row := range rows {
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	return slices.Concat([]string{rule, lines[0], rule}, lines[1:], []string{rule})
}

// paragraphs joins groups of lines, with a blank line between those that have any.
func paragraphs(groups ...[]string) string {
	var parts []string
	for _, lines := range groups {
		if len(lines) > 0 {
			parts = append(parts, strings.Join(lines, "\n")+"\n")
		}
	}
	return strings.Join(parts, "\n")
}
