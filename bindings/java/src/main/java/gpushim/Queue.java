package gpushim;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Work on one queue runs in order. Where a method takes a queue, null means the device's default one. */
public final class Queue extends Handle {
  Queue(long address) {
    super(address);
  }

  /** Waits for all the work queued so far. An interrupt ends the wait with the status INTERRUPTED. */
  public void await() {
    await(NativeFunction.QUEUE_WAIT, this, Long.MAX_VALUE);
  }

  /** Like {@link #await()}, but returns false if the work takes longer than the limit. */
  public boolean await(Duration limit) {
    return await(NativeFunction.QUEUE_WAIT, this, TimeUnit.NANOSECONDS.convert(limit));
  }

  /** Like {@link Event#completion()}, for all the work queued so far. */
  public CompletableFuture<Void> completion() {
    try (Event event = record()) {
      return event.completion();
    }
  }

  static boolean await(NativeFunction function, Handle handle, long nanoseconds) {
    final long slice = 50_000_000; // nanoseconds between checks for an interrupt
    try (CallFrame frame = CallFrame.open()) {
      long address = frame.use(handle);
      for (long left = Math.max(nanoseconds, 0);; left -= slice) {
        long status = function.invoke(address, Math.min(left, slice));
        if (status != Status.TIMEOUT.code) {
          NativeFunction.check(status);
          return true;
        }
        if (left <= slice) return false;
        if (Thread.currentThread().isInterrupted())
          throw new GpushimException(
              Status.INTERRUPTED, "the thread was interrupted while it waited for the device", 0);
      }
    }
  }

  /** Records an event that completes when all the work queued so far has finished. */
  public Event record() {
    try (CallFrame frame = CallFrame.open()) {
      return new Event(frame.get(NativeFunction.EVENT_RECORD, frame.use(this)));
    }
  }

  /** Makes this queue's later work wait for the event. */
  public void after(Event event) {
    try (CallFrame frame = CallFrame.open()) {
      NativeFunction.QUEUE_AFTER.run(frame.use(this), frame.use(event));
    }
  }

  /** Runs {@code work}, and returns the device time of what it put on this queue. */
  public Duration time(Runnable work) {
    try (Event start = record()) {
      work.run();
      try (Event end = record()) {
        return end.since(start);
      }
    }
  }
}
