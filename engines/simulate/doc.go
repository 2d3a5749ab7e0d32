// Package simulate holds the parts that models of databases share. A new
// [engines.Model] takes those that it needs; examples/ownengine is a small one.
//
//   - [Quorum] elects a leader, and replays its log on peers that are behind.
//   - [Heartbeats] decide which entries of a registry are alive.
//   - [Alarm] and [Between] schedule work so that an idle world costs nothing.
//   - [Grammar] matches SQL statements, and [SQLError] refuses one as MySQL would.
//   - [DatabaseName] says which pods belong together, and [Client] by which Service to write to them.
//   - [Version], [Parameters] and [Options] read how a container was started.
package simulate
