// Package backnine plays Golf card games on a Backnine server. An app starts at
// [Dial], and a bot at [RemoteBot.Run]. Calls retry and streams resume by themselves.
//
// The messages are those of the protocol, in package [pb].
package backnine

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

const (
	defaultServer   = "127.0.0.1:50051"
	maxMessageBytes = 16 << 20
	// The server sends a heartbeat every 15 seconds, so this is three missed.
	deadAfter = 45 * time.Second
)

// Config says how to reach a server. Its zero value works.
type Config struct {
	// Server is "http://host:port", "https://host:port" or "host:port". The
	// default is $BACKNINE_SERVER, or else 127.0.0.1:50051.
	Server string
	// Key is an API key. The default is $BACKNINE_KEY.
	Key string
	// TLS sets the certificates to trust, in place of the system's. With it, a
	// bare "host:port" is reached by TLS too. The default, for "https://", is the
	// PEM file $BACKNINE_CA_FILE.
	TLS *tls.Config
	// RetryFor bounds the retries of one outage. The default is a minute, and a
	// negative value means no retries.
	RetryFor time.Duration
	// Logger gets warnings of retries and refused moves. The default is slog's.
	Logger *slog.Logger
}

// Client is a connection to a server. Goroutines may share it, and the matches
// and seats that come from it.
type Client struct {
	conn      *grpc.ClientConn
	address   string
	key       string
	retryFor  time.Duration
	deadAfter time.Duration
	logger    *slog.Logger

	firstUpdateWait time.Duration
	// callsUntil, if set, is the time until which seats open no stream.
	callsUntil *atomic.Pointer[time.Time]
}

// Dial prepares a client. It connects at the first call.
func Dial(config Config) (*Client, error) {
	server := cmp.Or(config.Server, os.Getenv("BACKNINE_SERVER"), defaultServer)
	address, secure, err := parseServer(server, config.TLS != nil)
	if err != nil {
		return nil, err
	}
	transport := insecure.NewCredentials()
	if secure {
		if config.TLS == nil {
			if config.TLS, err = trustFile(os.Getenv("BACKNINE_CA_FILE")); err != nil {
				return nil, err
			}
		}
		transport = credentials.NewTLS(config.TLS)
	}
	conn, err := grpc.NewClient("dns:///"+address,
		grpc.WithTransportCredentials(transport),
		// Spares a DNS query for a service config that could add retries of its own.
		grpc.WithDisableServiceConfig(),
		// gRPC's own pause between connection attempts grows to two minutes, and
		// calls fail during it. Setting it also zeroes the connect timeout.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstPause, Multiplier: 1.6, Jitter: 0.2, MaxDelay: longestPause},
			MinConnectTimeout: 20 * time.Second,
		}),
		// Without pings, a call to a machine that vanished waits for TCP to give up.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: deadAfter * 2 / 3, Timeout: deadAfter / 3}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes), grpc.MaxCallSendMsgSize(maxMessageBytes)),
	)
	if err != nil {
		return nil, fmt.Errorf("backnine: server %q: %w", server, err)
	}
	return &Client{
		conn:      conn,
		address:   address,
		key:       strings.TrimSpace(cmp.Or(config.Key, os.Getenv("BACKNINE_KEY"))),
		retryFor:  cmp.Or(config.RetryFor, time.Minute),
		deadAfter: deadAfter,
		logger:    cmp.Or(config.Logger, slog.Default()),

		firstUpdateWait: firstUpdateWait,
		callsUntil:      new(atomic.Pointer[time.Time]),
	}, nil
}

// Close ends the client's calls and streams.
func (c *Client) Close() error { return c.conn.Close() }

// Conn serves the generated stubs, as in pb.NewEnvServiceClient(client.Conn()).
// Calls carry the key, and those that are not streams are retried.
func (c *Client) Conn() grpc.ClientConnInterface { return caller{c, c.key} }

func (c *Client) closed() bool { return c.conn.GetState() == connectivity.Shutdown }

func (c *Client) games() pb.GameServiceClient { return pb.NewGameServiceClient(c.Conn()) }

// trustFile trusts the certificates in a PEM file, or with no file the system's.
func trustFile(path string) (*tls.Config, error) {
	if path == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("backnine: BACKNINE_CA_FILE: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(bytes.TrimPrefix(pem, []byte("\ufeff"))) {
		return nil, fmt.Errorf("backnine: BACKNINE_CA_FILE: %s holds no PEM certificate", path)
	}
	return &tls.Config{RootCAs: roots}, nil
}

// parseServer gives a server's "host:port", and whether to reach it by TLS.
func parseServer(server string, wantsTLS bool) (address string, secure bool, err error) {
	invalid := fmt.Errorf("backnine: server %q is not an address; write http://host:port, https://host:port or host:port", server)
	text := strings.ToLower(strings.TrimSpace(server))
	bare := !strings.Contains(text, "://")
	if bare {
		text = "http://" + text
	}
	parts, err := url.Parse(text)
	if err != nil || parts.Hostname() == "" || parts.User != nil || strings.ContainsAny(text, "?#") || strings.Trim(parts.Path, "/") != "" {
		return "", false, invalid
	}
	if strings.Contains(parts.Hostname(), ":") && !strings.HasPrefix(parts.Host, "[") {
		return "", false, invalid
	}
	var port string
	switch {
	case bare:
		port, secure = "50051", wantsTLS
	case parts.Scheme == "https":
		port, secure = "443", true
	case parts.Scheme != "http":
		return "", false, invalid
	case wantsTLS:
		return "", false, fmt.Errorf("backnine: Config.TLS is set, but server %q is plain; write https://", server)
	default:
		port = "80"
	}
	port = cmp.Or(parts.Port(), port)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return "", false, invalid
	}
	return net.JoinHostPort(parts.Hostname(), port), secure, nil
}
