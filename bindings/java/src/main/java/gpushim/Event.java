package gpushim;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A point in a queue's work. */
public final class Event extends Handle {
  Event(long address) {
    super(address);
  }

  /** Waits for the work that was queued before the event. It can be interrupted, like {@link Queue#await()}. */
  public void await() {
    Queue.await(NativeFunction.EVENT_WAIT, this, Long.MAX_VALUE);
  }

  public boolean await(Duration limit) {
    return Queue.await(NativeFunction.EVENT_WAIT, this, TimeUnit.NANOSECONDS.convert(limit));
  }

  /**
   * A future that completes with the event, or fails with the exception that {@link #await()} would throw. No Java
   * thread waits meanwhile, and the event may be closed. Cancelling the future does not stop the work.
   */
  public CompletableFuture<Void> completion() {
    return Completion.of(this);
  }

  /** Waits for both events, and returns the time between them, as the device measured it. */
  public Duration since(Event start) {
    await();
    try (CallFrame frame = CallFrame.open()) {
      double seconds =
          Double.longBitsToDouble(frame.get(NativeFunction.EVENT_ELAPSED, frame.use(start), frame.use(this)));
      return Duration.ofNanos(Math.round(seconds * 1e9));
    }
  }
}
