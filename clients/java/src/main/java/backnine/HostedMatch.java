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

  /** Takes one of the match's reserved or open seats. */
  public Seat join(int seat) {
    int seats = tickets.getSeatTokensCount();
    if (seat < 0 || seat >= seats) {
      throw new IllegalArgumentException(
          "there is no seat " + seat + "; seats: 0 to " + (seats - 1));
    }
    String token = tickets.getSeatTokens(seat);
    return client.join(
        matchId(), token.isEmpty() ? bearer : token, JoinMatchRequest.newBuilder().setSeat(seat));
  }
}
