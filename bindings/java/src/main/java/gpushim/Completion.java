package gpushim;

import java.util.concurrent.CompletableFuture;

/** Completes a future when the library reports that an event is done. */
final class Completion {
  private final CompletableFuture<Void> future = new CompletableFuture<>();

  private Completion() {}

  static CompletableFuture<Void> of(Event event) {
    var completion = new Completion();
    try (CallFrame frame = CallFrame.open()) {
      NativeFunction.check(Native.onDone(frame.use(event), completion));
    }
    return completion.future;
  }

  /**
   * The library calls this on its one thread for callbacks. A dependent stage may block, even on another such future,
   * so the future is completed on its executor.
   */
  void finish(int status) {
    try {
      NativeFunction.check(status);
      future.completeAsync(() -> null);
    } catch (GpushimException failure) {
      future.defaultExecutor().execute(() -> future.completeExceptionally(failure));
    }
  }
}
