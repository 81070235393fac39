import backnine.Moves;
import backnine.OpenDecision;
import backnine.RemoteBot;
import backnine.v1.Move;

/** A bot that always draws, and puts low cards where it does not know what lies. */
public class LowBot {
  static Move choose(OpenDecision d) {
    if (d.allows(Moves.drawStock())) {
      return Moves.drawStock();
    }
    boolean low = d.view().getHeld().getValue() <= 4;
    for (int i = 0; i < d.slots().size(); i++) {
      if (low && !d.slots().get(i).hasCard() && d.allows(Moves.swap(i))) {
        d.note("low enough to keep");
        return Moves.swap(i);
      }
    }
    return d.legalMoves().get(d.legalMoves().size() - 1);
  }

  public static void main(String[] args) {
    new RemoteBot("java-low", LowBot::choose).run();
  }
}
