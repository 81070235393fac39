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

// The server has at most 4,096 decisions open; past this the reader waits.
const queueLength = 8192

type botStream struct {
	bot    RemoteBot
	caller caller
	// stop ends the bot for good.
	stop context.CancelCauseFunc

	rules   map[seatID]*pb.Rules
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
	s.rules = map[seatID]*pb.Rules{}
	s.backlog.bySeat = map[seatID]*Decision{}
	s.tasks = make(chan func() error, queueLength)
	s.replies = make(chan *pb.PlayRequest, queueLength)

	var running sync.WaitGroup
	running.Go(func() { s.write(ctx, stream) })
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

func (s *botStream) read(ctx context.Context, message *pb.PlayResponse) {
	if message.Welcome {
		s.caller.client.logger.Info("backnine: bot connected", "name", s.bot.Name, "server", s.caller.client.address)
		if s.bot.OnReady != nil {
			s.notify(s.bot.OnReady)
		}
	}
	for _, seating := range message.Seatings {
		s.rules[seatID{seating.MatchId, seating.GetSeat()}] = seating.Rules
		if seating.Awaited {
			acceptance := &pb.Acceptance{MatchId: seating.MatchId, Seat: seating.Seat, Nonce: newNonce()}
			s.reply(ctx, &pb.PlayRequest{Acceptances: []*pb.Acceptance{acceptance}})
		}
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
		if asked.Decision == nil {
			continue
		}
		seat := seatID{asked.MatchId, asked.Decision.GetSeat()}
		decision := newDecision(asked.MatchId, s.rules[seat], asked.Decision, asked.Events)
		decision.Observation, decision.ActionMask = asked.Observation, asked.ActionMask
		s.backlog.put(seat, decision)
		s.tasks <- func() error { return s.answer(ctx, seat) }
	}
	for _, outcome := range message.Outcomes {
		if outcome.GetMatchEnded() != nil {
			seat := seatID{outcome.MatchId, outcome.GetSeat()}
			delete(s.rules, seat)
			s.backlog.drop(seat)
		}
		if s.bot.OnOutcome != nil {
			s.notify(func() { s.bot.OnOutcome(outcome) })
		}
	}
}

// notify queues a call of a listener. It runs even if the stream then drops,
// as the server does not repeat the message.
func (s *botStream) notify(listener func()) {
	s.tasks <- func() error {
		if err := catch(func() error { listener(); return nil }); err != nil {
			return fmt.Errorf("backnine: bot %s: %w", s.bot.Name, err)
		}
		return nil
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
func (s *botStream) answer(ctx context.Context, seat seatID) error {
	decision := s.backlog.take(seat)
	if ctx.Err() != nil || decision == nil {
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
func (s *botStream) write(ctx context.Context, stream pb.BotService_PlayClient) {
	batch := &pb.PlayRequest{Hello: &pb.Hello{
		Name: s.bot.Name, Games: s.bot.Games, MaxDecisions: s.bot.MaxDecisions, Observations: s.bot.Observations,
	}}
	for stream.Send(batch) == nil {
		select {
		case batch = <-s.replies:
		case <-ctx.Done():
			return
		}
		for range len(s.replies) {
			more := <-s.replies
			batch.Answers = append(batch.Answers, more.Answers...)
			batch.Acceptances = append(batch.Acceptances, more.Acceptances...)
		}
	}
}
