// Creating a match, and what its host and spectators can do.

package backnine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// Match is a match on the server, as one token or key may see it.
type Match struct {
	// MatchID is the match's id.
	MatchID string
	// IncludeText is yours to set: views, events and decisions then come with Text.
	IncludeText bool

	caller caller
	// sawSeat, if set, lets a seat follow its number.
	sawSeat func(uint32)
}

// HostedMatch is a match as its creator holds it.
type HostedMatch struct {
	*Match
	// Tickets holds the tokens to hand out. The server shows them only once.
	Tickets *pb.Tickets
}

// CreateMatch starts a match. A request id is made up if the request has none.
func (c *Client) CreateMatch(ctx context.Context, request *pb.CreateMatchRequest) (*HostedMatch, error) {
	sent := &pb.CreateMatchRequest{RequestId: newRequestID()}
	proto.Merge(sent, request)
	created, err := pb.NewMatchServiceClient(c.Conn()).CreateMatch(ctx, sent)
	if err != nil {
		return nil, err
	}
	return c.host(created.GetTickets()), nil
}

// Match refers to a match by any of its tokens. With "" the client's key is
// used; a listed match needs neither.
func (c *Client) Match(id, token string) *Match {
	return &Match{MatchID: strings.TrimSpace(id), caller: caller{c, cmp.Or(strings.TrimSpace(token), c.key)}}
}

func (c *Client) host(tickets *pb.Tickets) *HostedMatch {
	return &HostedMatch{Match: c.Match(tickets.GetMatchId(), tickets.GetHostToken()), Tickets: tickets}
}

// View gets the match, its table and its scorecard.
func (m *Match) View(ctx context.Context) (*pb.GetViewResponse, error) {
	now, err := m.service().GetView(ctx, &pb.GetViewRequest{MatchId: m.MatchID, IncludeText: m.IncludeText})
	m.saw(now.GetView())
	return now, err
}

func (m *Match) saw(view *pb.View) {
	if m.sawSeat != nil && view != nil && view.Seat != nil {
		m.sawSeat(view.GetSeat())
	}
}

// SetSeat changes who plays a seat, by default the token's own. A [Bot] stands in
// until GiveBack. For a [Reserved] player it gives a new token for [Client.Join],
// and the old one stops working.
func (m *Match) SetSeat(ctx context.Context, request *pb.SetSeatRequest) (token string, err error) {
	sent := &pb.SetSeatRequest{RequestId: newRequestID()}
	proto.Merge(sent, request)
	sent.MatchId = m.MatchID
	changed, err := m.service().SetSeat(ctx, sent)
	return changed.GetSeatToken(), err
}

// Abort ends the match with no winner. It is for the host.
func (m *Match) Abort(ctx context.Context) error {
	_, err := m.service().AbortMatch(ctx, &pb.AbortMatchRequest{MatchId: m.MatchID})
	return err
}

// Delete removes a match that is over. It is for the host.
func (m *Match) Delete(ctx context.Context) error {
	_, err := m.service().DeleteMatch(ctx, &pb.DeleteMatchRequest{MatchId: m.MatchID})
	// The attempt whose answer was lost may be the one that removed it.
	if errors.Is(err, ErrMatchNotFound) && AsError(err).retried {
		return nil
	}
	return err
}

// Conn is [Client.Conn] with this match's token in place of the key.
func (m *Match) Conn() grpc.ClientConnInterface { return m.caller }

func (m *Match) service() pb.MatchServiceClient { return pb.NewMatchServiceClient(m.caller) }

// newRequestID has 130 random bits, as tokens are derived from it.
func newRequestID() string { return rand.Text() }
