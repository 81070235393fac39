package backnine;

import backnine.v1.Answer;
import backnine.v1.Move;
import backnine.v1.PlayRequest;
import backnine.v1.PlayResponse;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** Sends a quick bot's answers in batches, and holds none back for more than a moment. */
final class AnswerBatcher {
  private static final Executor SOON =
      CompletableFuture.delayedExecutor(2, TimeUnit.MILLISECONDS, Runnable::run);

  private final Call<PlayRequest, PlayResponse> call;
  private final PlayRequest.Builder batch = PlayRequest.newBuilder();
  private int unanswered;

  AnswerBatcher(Call<PlayRequest, PlayResponse> call) {
    this.call = call;
  }

  synchronized void expect(int decisions) {
    unanswered += decisions;
  }

  synchronized void add(OpenDecision decision, Move move) {
    batch.addAnswers(
        Answer.newBuilder()
            .setMatchId(decision.matchId())
            .setDecisionId(decision.decisionId())
            .setMove(move)
            .setNote(decision.note()));
    if (--unanswered == 0) {
      flush();
    } else if (batch.getAnswersCount() == 1) {
      SOON.execute(this::flush);
    }
  }

  /** Stops expecting an answer to one decision. */
  synchronized void skip() {
    unanswered--;
  }

  private synchronized void flush() {
    if (batch.getAnswersCount() > 0) {
      call.send(batch.build());
      batch.clear();
    }
  }
}
