// Logs: exporting, importing, checking, replaying, reviewing and forking them.

package backnine

import (
	"context"
	"io"
	"iter"
	"math"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/protobuf/proto"
)

// Log is the record of a match, on the server or in a file.
type Log struct {
	source *pb.LogSource
	caller caller
}

// Log refers to the match's log. The server yields it once the match is over,
// or at any time to the host of a practice match. Any host may read a spectator's
// Frames while the match runs.
func (m *Match) Log() *Log {
	return &Log{&pb.LogSource{Source: &pb.LogSource_MatchId{MatchId: m.MatchID}}, m.caller}
}

// Log refers to the contents of a log file, plain or gzipped.
func (c *Client) Log(file []byte) *Log {
	return &Log{&pb.LogSource{Source: &pb.LogSource_File{File: file}}, caller{c, c.key}}
}

// Export gets the log file.
func (l *Log) Export(ctx context.Context) ([]byte, error) {
	if source, ok := l.source.Source.(*pb.LogSource_File); ok {
		return source.File, nil
	}
	var file []byte
	err := l.caller.client.retry(ctx, func(*retryState) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		file = nil
		stream, err := l.service().ExportLog(nameMatch(ctx, l.source.GetMatchId()), &pb.ExportLogRequest{MatchId: l.source.GetMatchId()})
		for err == nil {
			var piece *pb.ExportLogResponse
			piece, err = receive(l.caller.client, stream, cancel)
			file = append(file, piece.GetData()...)
		}
		if err == io.EOF {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// ImportLog stores a finished match from its log file, under a new id. Anyone may
// find and export a listed one.
func (c *Client) ImportLog(ctx context.Context, file []byte, listed bool) (*HostedMatch, error) {
	request := &pb.ImportLogRequest{RequestId: newRequestID(), File: file, Listed: listed}
	imported, err := pb.NewReplayServiceClient(c.Conn()).ImportLog(ctx, request)
	if err != nil {
		return nil, err
	}
	return c.host(imported.GetTickets()), nil
}

// Verify checks every move, event and shuffle. A log that fails is no error:
// see Valid and Mismatch.
func (l *Log) Verify(ctx context.Context) (*pb.VerifyLogResponse, error) {
	return l.service().VerifyLog(ctx, &pb.VerifyLogRequest{Log: l.source})
}

// Review says what each decision cost. The request may be nil, or may set Seat.
func (l *Log) Review(ctx context.Context, request *pb.ReviewMatchRequest) (*pb.ReviewMatchResponse, error) {
	sent := &pb.ReviewMatchRequest{}
	proto.Merge(sent, request)
	sent.Log = l.source
	return l.service().ReviewMatch(ctx, sent)
}

// Frames yields each event with the table after it. The request may be nil, or
// may set FromSeq, Viewer, IncludeText and Count; a Count of 0 means all.
func (l *Log) Frames(ctx context.Context, request *pb.GetFramesRequest) iter.Seq2[*pb.Frame, error] {
	return func(yield func(*pb.Frame, error) bool) {
		sent := &pb.GetFramesRequest{FromSeq: 1, Count: math.MaxUint32}
		proto.Merge(sent, request)
		sent.Log = l.source
		// The server sends as many as it will in one answer, however many are asked for.
		for {
			page, err := l.service().GetFrames(ctx, sent)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, frame := range page.Frames {
				if !yield(frame, nil) {
					return
				}
			}
			sent.FromSeq += uint32(len(page.Frames))
			sent.Count -= uint32(len(page.Frames))
			if len(page.Frames) == 0 || sent.Count == 0 || sent.FromSeq > page.LastSeq {
				return
			}
		}
	}
}

// Fork starts a practice match from an event. The request needs Seq and Players.
func (l *Log) Fork(ctx context.Context, request *pb.ForkMatchRequest) (*HostedMatch, error) {
	sent := &pb.ForkMatchRequest{RequestId: newRequestID()}
	proto.Merge(sent, request)
	sent.Log = l.source
	forked, err := l.service().ForkMatch(ctx, sent)
	client := l.caller.client
	if denied(err) && l.caller.bearer != client.key {
		// A call has one bearer. Where only a key may create, the token fetches the log first.
		file, err := l.Export(ctx)
		if err != nil {
			return nil, err
		}
		return client.Log(file).Fork(ctx, request)
	}
	if err != nil {
		return nil, err
	}
	return client.host(forked.GetTickets()), nil
}

func (l *Log) service() pb.ReplayServiceClient { return pb.NewReplayServiceClient(l.caller) }
