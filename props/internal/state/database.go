package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// Data is the resource's database, and what its client has seen.
type Data struct {
	// Database is the ground truth, and Before what that was before the latest entry.
	Database, Before model.Database
	// Refreshed says that the latest entry had it read again.
	Refreshed  bool
	LastLeader string
	// WasVoter has the instances that have ever been in the [State.QuorumGroup].
	WasVoter map[string]bool
	// Joined has those too, and all that have ever been registered: a database with no registry forgets one that is down.
	Joined map[string]bool
	// DiskLoss has the fault that took a disk from each group that has not been whole since.
	DiskLoss map[string]string

	// ClientOn says that the client writes throughout.
	ClientOn bool
	// Acknowledged counts the client's writes that were. WriteError is that of its last.
	Acknowledged int
	WriteError   error

	// leaderless has the times in which no member took writes, but for one that has yet to end.
	leaderless   []Interval
	leaderlessAt time.Duration
	// These are the digests at which Database was last read, and at which the client last wrote.
	readAt, wroteAt uint64
}

func newData() Data {
	return Data{WasVoter: map[string]bool{}, Joined: map[string]bool{}, DiskLoss: map[string]string{}}
}

// GroundTruth asks the world, which may be ahead of the latest entry.
func (s *State) GroundTruth() model.Database {
	return s.World.Database(s.Ref.Namespace, s.Shape.DatabaseName())
}

// Write has the client write.
func (s *State) Write() error {
	s.WriteError = s.World.Write(s.Ref.Namespace, s.Shape.DatabaseName())
	s.wroteAt = s.World.Digest()
	if s.WriteError == nil {
		s.Acknowledged++
	}
	return s.WriteError
}

// Read has it read back.
func (s *State) Read() []model.Read { return s.World.Read(s.Ref.Namespace, s.Shape.DatabaseName()) }

// JustWritten reports whether nothing has happened since the client's last write.
// What then changes in the truth is the client's doing, whoever made the entry.
func (s *State) JustWritten() bool { return s.wroteAt == s.World.Digest() }

func (s *State) observeDatabase(e sim.Entry) {
	changes := e.Verb == sim.VerbDatabase || e.Verb == sim.VerbDestroy || e.Verb == sim.VerbFault // a partition changes who could commit
	// One event may make many entries, and all see the world as it left it.
	if !changes || s.readAt == s.World.Digest() {
		return
	}
	s.noteHidden()
	s.Database, s.readAt, s.Refreshed = s.GroundTruth(), s.World.Digest(), true
	if was, is := Led(s.Before), Led(s.Database); was && !is {
		s.leaderlessAt = e.At
	} else if is && !was {
		s.leaderless = append(s.leaderless, Interval{s.leaderlessAt, e.At})
	}
	for _, m := range s.Database.Members {
		if m.Writable {
			s.LastLeader = m.Pod
		}
		if m.Registered {
			s.Joined[m.Pod] = true
		}
	}
	for _, name := range s.QuorumGroup().Members {
		s.WasVoter[name], s.Joined[name] = true, true
	}
	for _, g := range s.Database.Groups {
		if !g.Lost && !g.Stranded && len(g.Up) == len(g.Members) && len(g.Up) >= g.Copies && !s.lacksWrites() {
			delete(s.DiskLoss, g.Name)
		}
	}
}

func (s *State) lacksWrites() bool {
	return len(s.DiskLoss) > 0 && slices.ContainsFunc(s.Database.Members, s.LeadsBehind)
}

// LeadsBehind reports whether a member lacks acknowledged writes, and takes writes or has just been promoted to.
// Clients read from that one even while no commit gets through. One that was deposed unawares may rightly lack some.
func (s *State) LeadsBehind(m model.Member) bool {
	if m.Lacks == 0 {
		return false
	}
	was := s.Before.Member(m.Pod)
	return m.Writable || was.Running && was.Role != m.Role
}

// Reborn reports whether a resource that was deleted and made again has all its data, and nothing that is still to go.
func (s *State) Reborn() bool {
	for _, child := range s.Children {
		if child.GetDeletionTimestamp() != nil {
			return false
		}
	}
	if s.Now()-s.EditedAt < Window { // the garbage collector may have yet to begin
		return false
	}
	lost := slices.ContainsFunc(s.Database.Groups, func(g model.Group) bool { return g.Lost })
	return !s.Shape.Terminating() && s.Lives > 1 && !lost && !slices.ContainsFunc(s.Database.Members, func(m model.Member) bool { return m.Lacks > 0 })
}

// Led reports whether any member takes writes.
func Led(d model.Database) bool {
	return slices.ContainsFunc(d.Members, func(m model.Member) bool { return m.Writable })
}

// QuorumGroup returns the group that every member of its component keeps. It is empty if there is none yet.
func (s *State) QuorumGroup() model.Group {
	for _, g := range s.Database.Groups {
		if g.Copies == 0 && len(g.Members) > 0 {
			return g
		}
	}
	return model.Group{}
}

// QuorumComponent returns the component that keeps the [State.QuorumGroup], or "" if there is none yet.
func (s *State) QuorumComponent() string {
	if members := s.QuorumGroup().Members; members != nil {
		return s.Shape.Component(members[0])
	}
	return ""
}

// Group returns the group of that name. It is empty if there is none.
func (s *State) Group(name string) model.Group {
	if i := slices.IndexFunc(s.Database.Groups, func(g model.Group) bool { return g.Name == name }); i >= 0 {
		return s.Database.Groups[i]
	}
	return model.Group{}
}

// UnrecoverableBy returns the fault that has left a group beyond any operator's repair, or "".
func (s *State) UnrecoverableBy() string {
	for _, g := range s.Database.Groups {
		if fault := s.DiskLoss[g.Name]; fault != "" && (g.Lost || g.Stranded || s.lacksWrites()) {
			return fault
		}
	}
	return ""
}

// Outcome says what a read gave.
func Outcome(read model.Read) string {
	if read.Error != "" {
		return read.Error
	}
	return fmt.Sprintf("%d of %d rows", read.Rows, read.Written)
}
