package backnine;

import backnine.v1.Tickets;

/** A match as its creator holds it. */
public final class HostedMatch extends RemoteMatch {
  private final Tickets tickets;

  HostedMatch(Backnine client, Tickets tickets) {
    super(client, tickets.getMatchId(), tickets.getHostToken());
    this.tickets = tickets;
  }

  /** The tokens to hand out. The server shows them only once. */
  public Tickets tickets() {
    return tickets;
  }

  /** Takes one of the reserved seats. */
  public Seat seat(int number) {
    if (number < 0
        || number >= tickets.getSeatTokensCount()
        || tickets.getSeatTokens(number).isEmpty()) {
      throw new IllegalArgumentException(
          "seat "
              + number
              + " is not a reserved seat of this match; an open one is taken with join");
    }
    return client.seat(id(), tickets.getSeatTokens(number));
  }
}
