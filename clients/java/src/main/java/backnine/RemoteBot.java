package backnine;

import backnine.v1.Hello;
import backnine.v1.Outcome;
import backnine.v1.Refusal;
import backnine.v1.Seating;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** A player that dials in, and can then be seated by name in any number of matches. */
public final class RemoteBot {
  final Hello.Builder hello = Hello.newBuilder();
  final Strategy strategy;
  int workers = 1;
  Predicate<Seating> accept;
  CompletionStage<?> drainWhen;
  Runnable onReady = () -> {};
  Consumer<Outcome> onOutcome = outcome -> {};
  Consumer<Refusal> onRefusal =
      refusal ->
          Connection.LOG.log(
              Level.WARNING,
              "move refused in match " + refusal.getMatchId() + ": " + refusal.getMessage());

  /** A bot of any game. {@code $BACKNINE_BOT_NAME} overrides the name. */
  public RemoteBot(String name, Strategy strategy) {
    hello.setName(Backnine.environment("BACKNINE_BOT_NAME", name));
    this.strategy = strategy;
  }

  /** Plays only the games with these names. */
  public RemoteBot games(String... names) {
    hello.clearGames().addAllGames(List.of(names));
    return this;
  }

  /** Claims "pass" or "choose". It is not seated under rules with one that it leaves out. */
  public RemoteBot moves(String... names) {
    hello.clearMoves().addAllMoves(List.of(names));
    return this;
  }

  /**
   * Lets this many threads call the strategy and the listeners. With the default of one they are
   * called in the server's order, and need no locks.
   */
  public RemoteBot workers(int count) {
    if (count < 1) {
      throw new IllegalArgumentException("a bot needs at least one worker, not " + count);
    }
    workers = count;
    return this;
  }

  /** Sets the most decisions that it is asked at once. The default is 256. */
  public RemoteBot maxDecisions(int count) {
    hello.setMaxDecisions(count);
    return this;
  }

  /** Adds to each decision the arrays that training uses. */
  public RemoteBot observations() {
    hello.setObservations(true);
    return this;
  }

  /** Fills in each decision's {@link OpenDecision#text}. */
  public RemoteBot includeText() {
    hello.setIncludeText(true);
    return this;
  }

  /** Sets the most matches that it plays at once. The default is no limit. */
  public RemoteBot maxMatches(int count) {
    hello.setMaxMatches(count);
    return this;
  }

  /** Is asked once for each seat, and declines it by returning false. */
  public RemoteBot accept(Predicate<Seating> test) {
    accept = test;
    return this;
  }

  /**
   * Drains the bot when this completes: it finishes its matches and takes no more. Without this,
   * the first Ctrl-C drains it, and the second has its usual effect.
   */
  public RemoteBot drainWhen(CompletionStage<?> trigger) {
    drainWhen = trigger;
    return this;
  }

  /** Is called once the bot can be seated, and after each reconnection. */
  public RemoteBot onReady(Runnable listener) {
    onReady = listener;
    return this;
  }

  /** Hears how each hole and match ended, even if the bot was away then. */
  public RemoteBot onOutcome(Consumer<Outcome> listener) {
    onOutcome = listener;
    return this;
  }

  /** Is called for illegal and late answers, which are otherwise logged. */
  public RemoteBot onRefusal(Consumer<Refusal> listener) {
    onRefusal = listener;
    return this;
  }

  /** Is {@link #run(Client)} on the server that the environment names. */
  public void run() {
    try (var client = Backnine.connect()) {
      run(client);
    }
  }

  /**
   * Plays, and returns once it has drained or the client is closed. It throws whatever the strategy
   * or a listener throws, {@link BacknineException.StreamReplaced} when another process takes over
   * the name, and {@link BacknineException.Unavailable} when an outage outlasts the retries.
   *
   * <p>If the client has no key, the bot makes one and keeps it in {@code
   * $XDG_CONFIG_HOME/backnine/key}, so that nobody else can take the name.
   */
  public void run(Client client) {
    String key = client.key.isEmpty() ? Secrets.savedKey(Secrets.keyFile()) : client.key;
    new BotStream(this, client.connection, client.connection.as(key)).run();
  }
}
