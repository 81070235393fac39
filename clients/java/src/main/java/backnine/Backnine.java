package backnine;

import backnine.v1.*;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The way in: makes a {@link Client}, and the requests that are tedious to build. */
public final class Backnine {
  private Backnine() {}

  /** A client of {@code $BACKNINE_SERVER}, or else of 127.0.0.1:50051. */
  public static Client connect() {
    return builder().connect();
  }

  /** Settings for a client. */
  public static Builder builder() {
    return new Builder();
  }

  /** Names a game that the server has, such as "play-nine". */
  public static RulesSource game(String name) {
    return RulesSource.newBuilder().setGame(name).build();
  }

  /** The game that the text of a rules file describes. */
  public static RulesSource houseRules(String toml) {
    return RulesSource.newBuilder().setToml(toml).build();
  }

  /** A request for a match, to add options to and give to {@link Client#createMatch}. */
  public static CreateMatchRequest.Builder newMatch(RulesSource game, Player... players) {
    return CreateMatchRequest.newBuilder().setRules(game).addAllPlayers(List.of(players));
  }

  static String environment(String name, String otherwise) {
    String value = System.getenv(name);
    return value == null || value.isBlank() ? otherwise : value;
  }

  /** How to reach a server. */
  public static final class Builder {
    private String server = environment("BACKNINE_SERVER", "127.0.0.1:50051");
    private String key = environment("BACKNINE_KEY", "");
    private Path caFile;
    private Duration retryFor = Duration.ofMinutes(1);
    // The server sends a heartbeat every 15 seconds, so this is three missed.
    Duration deadAfter = Duration.ofSeconds(45);

    private Builder() {}

    /** Sets "http://host:port", "https://host:port" or "host:port". */
    public Builder server(String server) {
      this.server = server;
      return this;
    }

    /** Sets the API key. The default is {@code $BACKNINE_KEY}. */
    public Builder key(String key) {
      this.key = key;
      return this;
    }

    /**
     * Trusts a PEM file's certificates in place of Java's. A bare "host:port" then means TLS. The
     * default, for "https://", is {@code $BACKNINE_CA_FILE}.
     */
    public Builder caFile(Path certificates) {
      this.caFile = certificates;
      return this;
    }

    /** Bounds the retries of one outage. The default is a minute, and zero means no retries. */
    public Builder retryFor(Duration limit) {
      this.retryFor = limit;
      return this;
    }

    /** Makes the client. */
    public Client connect() {
      var address = Address.parse(server, caFile != null);
      var transport = address.secure() ? tls() : InsecureChannelCredentials.create();
      return new Client(new Connection(address, transport, retryFor, deadAfter), key.strip());
    }

    private ChannelCredentials tls() {
      String file = caFile == null ? environment("BACKNINE_CA_FILE", "") : caFile.toString();
      try {
        return file.isEmpty()
            ? TlsChannelCredentials.create()
            : TlsChannelCredentials.newBuilder().trustManager(Path.of(file).toFile()).build();
      } catch (IOException cause) {
        throw new UncheckedIOException("cannot read the certificates in " + file, cause);
      }
    }
  }
}
