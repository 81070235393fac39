// One connection of a bot. A reader hands tasks to the workers, and a writer
// gathers their replies into batches.

package backnine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"backnine.example/backnine/gen/pb"
)

const (
	// The server has at most 4,096 decisions open; past this the reader waits.
	queueLength   = 8192
	maxKnownSeats = 1024
)

// heldSeat is a seat whose match the bot has not seen end.
type heldSeat struct {
	rules *pb.Rules
	// hole is the last whose outcome it has had.
	hole uint32
	// accepted asks the bot's Accept, once.
	accepted func() bool
}

type botStream struct {
	bot    RemoteBot
	caller caller
	// stop ends the bot for good.
	stop context.CancelCauseFunc
	// held outlasts the stream. Only the reader uses it.
	held map[seatID]*heldSeat

	backlog backlog
	tasks   chan func() error
	replies chan *pb.PlayRequest
}

// play serves one stream until it fails.
func (s *botStream) play(ctx context.Context, state *retryState) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := pb.NewBotServiceClient(s.caller).Play(ctx)
	if err != nil {
		return err
	}
	s.backlog.bySeat = map[seatID]*Decision{}
	s.tasks = make(chan func() error, queueLength)
	s.replies = make(chan *pb.PlayRequest, queueLength)

	var running sync.WaitGroup
	hello := s.hello()
	running.Go(func() { s.write(ctx, stream, hello) })
	for range max(s.bot.Workers, 1) {
		running.Go(s.work)
	}
	defer func() {
		cancel()
		close(s.tasks)
		running.Wait()
	}()
	for {
		message, err := receiveMore(s.caller.client, stream, cancel)
		if err != nil {
			return err
		}
		state.resetTimer()
		s.read(ctx, message)
	}
}

func (s *botStream) hello() *pb.Hello {
	bot := s.bot
	hello := &pb.Hello{
		Name: bot.Name, Games: bot.Games, MaxDecisions: bot.MaxDecisions, MaxMatches: bot.MaxMatches,
		Observations: bot.Observations, IncludeText: bot.IncludeText, Moves: bot.Moves,
	}
	for id, held := range s.held {
		if len(hello.KnownSeats) < maxKnownSeats {
			hello.KnownSeats = append(hello.KnownSeats, &pb.KnownSeat{MatchId: id.match, Seat: &id.seat, Hole: held.hole})
		}
	}
	return hello
}

func (s *botStream) read(ctx context.Context, message *pb.PlayResponse) {
	if message.Welcome {
		s.caller.client.logger.Info("backnine: bot connected", "name", s.bot.Name, "server", s.caller.client.address)
		if s.bot.OnReady != nil {
			s.notify(s.bot.OnReady)
		}
	}
	for _, seating := range message.Seatings {
		s.sit(ctx, seating)
	}
	for _, refusal := range message.Refusals {
		if s.bot.OnRefusal != nil {
			s.notify(func() { s.bot.OnRefusal(refusal) })
		} else {
			s.caller.client.logger.Warn("backnine: move refused",
				"match", refusal.MatchId, "reason", Reason(refusal.Reason), "cause", refusal.Message)
		}
	}
	for _, asked := range message.Decisions {
		seat := seatID{asked.MatchId, asked.Decision.GetSeat()}
		held := s.held[seat]
		if asked.Decision == nil || held == nil {
			continue
		}
		decision := newDecision(asked.MatchId, held.rules, asked.Decision, asked.Events)
		decision.Observation, decision.ActionMask, decision.Text = asked.Observation, asked.ActionMask, asked.Text
		s.backlog.put(seat, decision)
		s.tasks <- func() error { return s.answer(ctx, seat, held) }
	}
	for _, outcome := range message.Outcomes {
		seat := seatID{outcome.MatchId, outcome.GetSeat()}
		if scored := outcome.GetHoleScored(); scored == nil {
			delete(s.held, seat)
			s.backlog.drop(seat)
		} else if held := s.held[seat]; held != nil {
			held.hole = scored.Hole
		}
		if s.bot.OnOutcome != nil {
			s.notify(func() { s.bot.OnOutcome(outcome) })
		}
	}
}

// sit accepts or declines a seat. Each new stream tells of every seat again.
func (s *botStream) sit(ctx context.Context, seating *pb.Seating) {
	id := seatID{seating.MatchId, seating.GetSeat()}
	held := s.held[id]
	if held == nil {
		held = &heldSeat{rules: seating.Rules, accepted: sync.OnceValue(func() (yes bool) {
			s.guard(func() { yes = s.bot.Accept == nil || s.bot.Accept(seating) })
			return yes
		})}
		s.held[id] = held
	}
	respond := func() {
		if !held.accepted() {
			s.reply(ctx, &pb.PlayRequest{Declines: []*pb.Decline{{MatchId: id.match, Seat: &id.seat}}})
		} else if seating.Awaited {
			s.reply(ctx, &pb.PlayRequest{Acceptances: []*pb.Acceptance{{MatchId: id.match, Seat: &id.seat, Nonce: newNonce()}}})
		}
	}
	// Only the bot's own code has to wait for a worker.
	if s.bot.Accept == nil {
		respond()
	} else {
		s.notify(respond)
	}
}

// notify queues a call of a listener. It runs even if the stream then drops,
// as the server does not repeat the message.
func (s *botStream) notify(listener func()) {
	s.tasks <- func() error {
		s.guard(listener)
		return nil
	}
}

// guard stops the bot if its code panics.
func (s *botStream) guard(run func()) {
	if err := catch(func() error { run(); return nil }); err != nil {
		s.stop(fmt.Errorf("backnine: bot %s: %w", s.bot.Name, err))
	}
}

func (s *botStream) work() {
	for task := range s.tasks {
		if err := task(); err != nil {
			s.stop(err)
		}
	}
}

// answer gives up quietly once the stream is gone: the next one asks again.
func (s *botStream) answer(ctx context.Context, seat seatID, held *heldSeat) error {
	decision := s.backlog.take(seat)
	if ctx.Err() != nil || decision == nil || !held.accepted() {
		return nil
	}
	move, err := s.bot.Choose.ask(ctx, decision)
	switch {
	case err == nil:
		answer := &pb.Answer{MatchId: decision.MatchID, DecisionId: decision.DecisionId, Move: move, Note: decision.note()}
		s.reply(ctx, &pb.PlayRequest{Answers: []*pb.Answer{answer}})
	case err == errOutOfTime:
		s.caller.client.logger.Warn("backnine: too late to move", "match", decision.MatchID, "cause", err)
	case ctx.Err() == nil || !errors.Is(err, ctx.Err()):
		return err
	}
	return nil
}

func (s *botStream) reply(ctx context.Context, request *pb.PlayRequest) {
	select {
	case s.replies <- request:
	case <-ctx.Done():
	}
}

// write leaves a failure to the reader, which gets the stream's real status.
func (s *botStream) write(ctx context.Context, stream pb.BotService_PlayClient, hello *pb.Hello) {
	batch, drain := &pb.PlayRequest{Hello: hello}, s.bot.Drain
	for stream.Send(batch) == nil {
		select {
		case batch = <-s.replies:
		case <-drain:
			batch, drain = &pb.PlayRequest{Drain: true}, nil
		case <-ctx.Done():
			return
		}
		for range len(s.replies) {
			more := <-s.replies
			batch.Answers = append(batch.Answers, more.Answers...)
			batch.Acceptances = append(batch.Acceptances, more.Acceptances...)
			batch.Declines = append(batch.Declines, more.Declines...)
		}
	}
}
