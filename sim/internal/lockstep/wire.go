package lockstep

// This file is compiled into both sides: here, and into the program's package net.
// So it imports nothing.

// A messageKind says what a message's fields mean.
type messageKind byte

// From the world. A turn begins with msgTurn.
const (
	msgTurn    messageKind = iota // n is the time, and id the time up to which the program may run alone
	msgAnswer                     // to call id, whole: n is a status, and text the content type or the addresses
	msgStream                     // as msgAnswer, but the body follows
	msgData                       // more of a body, or of a connection
	msgEnd                        // of either
	msgFailure                    // of call id: n is a failure, and text what happened
	msgConnect                    // to port n. The id is negative, and the program hangs up if nothing listens
)

// From the program. A turn ends with msgIdle.
const (
	msgIdle      messageKind = iota + 16 // n is the time, and id that of the next timer, or 0
	msgTimers                            // n is how far off its last timer is, of those that are not too far
	msgRequest                           // HTTP, from goroutine n. text is the method, the URL, the callers, and then headers in pairs
	msgLookup                            // text is a host
	msgDial                              // text is a network and an address
	msgWrite                             // to connection id
	msgHangUp                            // call id needs no more answers
	msgReconcile                         // goroutine id begins one. text is the controller, the namespace and the name
	msgResult                            // it has ended: n is its RequeueAfter, and text its error if it has one
	msgPanic                             // it is panicking, and waits for an answer: n is its goroutine, and text the value and the stack
	msgGap                               // text is something that the program was refused
)

// The failures that a caller can tell apart.
const (
	failedOtherwise = iota
	failedNoHost
	failedRefused
	failedReset
	failedTimeout
)

type message struct {
	kind  messageKind
	id, n int64
	text  []string
	body  []byte
}

// batchHead is the size of the length before the messages of one turn.
const batchHead = 8

// A messageBatch is the messages of one turn, as they are sent.
type messageBatch []byte

func (b messageBatch) add(m message) messageBatch {
	if len(b) == 0 {
		b = b.number(0)
	}
	b = append(b, byte(m.kind)).number(m.id).number(m.n).number(int64(len(m.text)))
	for _, s := range m.text {
		b = append(b.number(int64(len(s))), s...)
	}
	b = append(b.number(int64(len(m.body))), m.body...)
	b[:0].number(int64(len(b) - batchHead))
	return b
}

func (b messageBatch) number(n int64) messageBatch {
	return append(b, byte(n), byte(n>>8), byte(n>>16), byte(n>>24), byte(n>>32), byte(n>>40), byte(n>>48), byte(n>>56))
}

func (b *messageBatch) takeNumber() (n int64) {
	for i, c := range b.take(batchHead) {
		n |= int64(c) << (8 * i)
	}
	return n
}

func (b *messageBatch) take(n int64) []byte {
	taken := (*b)[:n:n]
	*b = (*b)[n:]
	return taken
}

// readBatch returns the messages of one turn. fill must fill the whole of its argument.
func readBatch(fill func([]byte) error) (all []message, err error) {
	b := make(messageBatch, batchHead)
	if err := fill(b); err != nil {
		return nil, err
	}
	b = make(messageBatch, b.takeNumber())
	if err := fill(b); err != nil {
		return nil, err
	}
	for len(b) > 0 {
		m := message{kind: messageKind(b.take(1)[0]), id: b.takeNumber(), n: b.takeNumber(), text: make([]string, b.takeNumber())}
		for i := range m.text {
			m.text[i] = string(b.take(b.takeNumber()))
		}
		m.body = b.take(b.takeNumber())
		all = append(all, m)
	}
	return all, nil
}
