package backnine

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"backnine.example/backnine/gen/pb"
)

func TestAGuardedServerNeedsItsCertificateAndAKeyOrToken(t *testing.T) {
	ctx := begin(t)
	folder := t.TempDir()
	store, certificate, secret := filepath.Join(folder, "store.db"), filepath.Join(folder, "cert.pem"), filepath.Join(folder, "key.pem")
	must(exec.Command("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
		"-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", secret).Output())
	key := string(must(exec.Command(binary, "keys", "create", "test", "--store", store).Output()))
	url := serveWith(t, "--store", store, "--tls-cert", certificate, "--tls-key", secret).url
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(must(os.ReadFile(certificate)))
	request := oneHole(Reserved("a"), Bot("greedy"))

	if _, err := dial(t, Config{Server: url, Key: key, RetryFor: time.Hour}).CreateMatch(ctx, request); !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with no trust: %v", err)
	}
	for _, bad := range []string{"", "not the key of this server", "two\nlines"} {
		if _, err := dial(t, Config{Server: url, TLS: trust, Key: bad}).CreateMatch(ctx, request); !errors.Is(err, ErrBadCredentials) {
			t.Errorf("with the key %q: %v", bad, err)
		}
	}
	owner := dial(t, Config{Server: url, TLS: trust, Key: key})
	match := must(owner.CreateMatch(ctx, request))
	guest := dial(t, Config{Server: url, TLS: must(trustFile(certificate))})
	must(must(guest.Join(ctx, match.MatchID, match.Tickets.SeatTokens[0], nil)).Play(ctx, hurry))
	if own := must(pb.NewMatchServiceClient(owner.Conn()).ListMatches(ctx, &pb.ListMatchesRequest{})); len(own.Matches) != 1 {
		t.Errorf("a stub sees %v", own)
	}
	log := owner.Match(match.MatchID, match.Tickets.SpectatorToken).Log()
	if _, err := log.Fork(ctx, &pb.ForkMatchRequest{Seq: 12, Players: request.Players}); err != nil {
		t.Errorf("a fork with a key and a spectator's token: %v", err)
	}
}
