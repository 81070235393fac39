package backnine;

import backnine.v1.JoinMatchRequest;
import backnine.v1.Tickets;

/** A match as its creator holds it. */
public final class HostedMatch extends RemoteMatch {
  private final Tickets tickets;

  HostedMatch(Client client, Tickets tickets) {
    super(client, tickets.getMatchId(), tickets.getHostToken());
    this.tickets = tickets;
  }

  /** The tokens to hand out. The server shows them only once. */
  public Tickets tickets() {
    return tickets;
  }

  /** Takes a reserved or open seat, by the number that it was created with. */
  public Seat join(int seat) {
    int seats = tickets.getSeatTokensCount();
    if (seat < 0 || seat >= seats) {
      throw new IllegalArgumentException(
          "there is no seat " + seat + "; seats: 0 to " + (seats - 1));
    }
    String token = tickets.getSeatTokens(seat);
    // A token names its own seat, whose number a start may have changed.
    return token.isEmpty()
        ? client.join(matchId(), bearer, JoinMatchRequest.newBuilder().setSeat(seat))
        : client.join(matchId(), token);
  }
}
