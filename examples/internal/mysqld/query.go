package mysqld

import (
	"database/sql"
	"errors"
)

// Query returns each row by the names of its columns. NULL reads as "".
func Query(db *sql.DB, statement string) (result []map[string]string, err error) {
	rows, err := db.Query(statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	for rows.Next() {
		cells, row := make([]any, len(columns)), map[string]string{}
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		err = errors.Join(err, rows.Scan(cells...))
		for i, cell := range cells {
			row[columns[i]] = cell.(*sql.NullString).String
		}
		result = append(result, row)
	}
	return result, errors.Join(err, rows.Err())
}
