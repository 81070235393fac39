package backnine;

import backnine.v1.ListChangesRequest;
import backnine.v1.ListChangesResponse;
import backnine.v1.MatchServiceGrpc.MatchServiceBlockingStub;
import io.grpc.Context;
import java.util.List;

/** Follows an account's feed, by its cursor. */
final class Changes {
  // Shorter than most proxies' timeouts.
  private static final int WAIT_MS = 30_000;

  private final Connection connection;
  private final MatchServiceBlockingStub service;
  private final ListChangesRequest.Builder request;
  // Lets another thread end a wait.
  private final Context.CancellableContext context = Context.current().fork().withCancellation();

  Changes(Connection connection, MatchServiceBlockingStub service, String cursor, boolean follow) {
    this.connection = connection;
    this.service = service;
    request = ListChangesRequest.newBuilder().setCursor(cursor).setWaitMs(follow ? WAIT_MS : 0);
  }

  /** The next page, none after a quiet wait, or null at the end. */
  List<ListChangesResponse> next() {
    Context outer = context.attach();
    try {
      var page = connection.retry(() -> service.listChanges(request.build()));
      request.setCursor(page.getCursor());
      if (page.getMatchesCount() + page.getDeletedIdsCount() > 0) {
        return List.of(page);
      }
      return request.getWaitMs() > 0 ? List.of() : null;
    } catch (BacknineException failure) {
      if (context.isCancelled()) {
        return null;
      }
      throw failure;
    } finally {
      context.detach(outer);
    }
  }

  void close() {
    context.close();
  }
}
