package engines

import (
	"slices"

	"github.com/driftsim/driftsim/model"
)

// A Console is a [Simulation] that can show its members in its own statements and
// columns, for reports. It is optional: without it, a report lists the ground truth.
type Console interface {
	// Show returns nothing if no server would answer. It must change nothing, and draw no random number.
	Show(namespace, database string) []model.Answer
}

// Pick returns each row cut down to the named columns, for a [model.Answer]. pod says whose row it is.
func (r Rows) Pick(columns []string, pod func(row []string) string) (rows []model.Row) {
	for _, all := range r.Values {
		row := model.Row{Pod: pod(all)}
		for _, column := range columns {
			value := all[slices.Index(r.Columns, column)]
			if value == Null {
				value = "NULL"
			}
			row.Values = append(row.Values, value)
		}
		rows = append(rows, row)
	}
	return rows
}
