// The decisions that a bot has yet to start on.

package backnine

import "sync"

type seatID struct {
	match string
	seat  uint32
}

// backlog holds at most one decision for each seat, so that a slow bot spends no
// time on those that are over.
type backlog struct {
	lock   sync.Mutex
	bySeat map[seatID]*Decision
}

// put adds a decision. If an earlier one still waits for the seat, it has timed
// out, and only its events are kept.
func (b *backlog) put(seat seatID, decision *Decision) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if earlier := b.bySeat[seat]; earlier != nil {
		decision.Events = append(earlier.Events, decision.Events...)
	}
	b.bySeat[seat] = decision
}

// take removes a seat's latest decision, if one waits. So a seat keeps its position
// in the queue when its decision is replaced, and no seat starves.
func (b *backlog) take(seat seatID) *Decision {
	b.lock.Lock()
	defer b.lock.Unlock()
	decision := b.bySeat[seat]
	delete(b.bySeat, seat)
	return decision
}

// drop forgets a seat whose match has ended.
func (b *backlog) drop(seat seatID) {
	b.lock.Lock()
	defer b.lock.Unlock()
	delete(b.bySeat, seat)
}
