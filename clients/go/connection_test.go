package backnine

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

type connectionCases struct {
	Addresses []struct {
		Server, URL string
		CA          bool
	}
	Matches []struct{ ID, Header string }
}

func sharedConnectionCases(t *testing.T) (cases connectionCases) {
	err := json.Unmarshal(must(os.ReadFile("../connection-cases.json")), &cases)
	if err != nil || len(cases.Addresses) == 0 || len(cases.Matches) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return cases
}

func TestAnAddressIsReadAsTheSharedCasesSay(t *testing.T) {
	for _, c := range sharedConnectionCases(t).Addresses {
		got := ""
		if address, secure, err := parseServer(c.Server, c.CA); err == nil {
			got = map[bool]string{false: "http://", true: "https://"}[secure] + address
		}
		if got != c.URL {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

func TestCertificatesAreNeverIgnored(t *testing.T) {
	if _, _, err := parseServer("http://golf.example:1", true); err == nil {
		t.Error("a plain address is accepted")
	}
}

func TestCallsAndStreamsNameTheirMatchAsTheSharedCasesSay(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		named := metadata.ValueFromIncomingContext(stream.Context(), "backnine-match")
		return status.Error(codes.NotFound, "<"+strings.Join(named, ",")+">")
	}))
	go server.Serve(listener)
	t.Cleanup(server.Stop)
	client := dial(t, Config{Server: listener.Addr().String()})
	for _, c := range sharedConnectionCases(t).Matches {
		match := client.Match(c.ID, "")
		_, called := match.View(context.Background())
		failures := []error{called}
		for _, err := range match.Events(context.Background(), 0) {
			failures = append(failures, err)
		}
		for _, failure := range failures {
			if !strings.Contains(failure.Error(), "<"+c.Header+">") {
				t.Errorf("%+v gave %v", c, failure)
			}
		}
	}
}
