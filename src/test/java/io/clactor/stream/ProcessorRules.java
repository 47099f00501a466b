package io.clactor.stream;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Flow;
import java.util.function.Supplier;
import org.reactivestreams.tck.TestEnvironment;
import org.reactivestreams.tck.flow.IdentityFlowProcessorVerification;

/** The TCK's rules for a processor that sends each element to a device and back. */
public final class ProcessorRules extends IdentityFlowProcessorVerification<Integer> {
  /** The TCK waits this long only for a signal that never comes, so a slow machine still passes. */
  private static final long SIGNAL_MILLIS = 20_000;

  private static final long SILENCE_MILLIS = 20;

  /** TestNG makes the instance, so it gets these from the test that runs it. */
  static volatile Supplier<DeviceStage<Integer, Integer>> stage;

  static volatile ExecutorService executor;

  public ProcessorRules() {
    super(new TestEnvironment(SIGNAL_MILLIS, SILENCE_MILLIS, SILENCE_MILLIS));
  }

  @Override
  protected Flow.Processor<Integer, Integer> createIdentityFlowProcessor(int bufferSize) {
    return stage.get().toProcessor();
  }

  @Override
  protected Flow.Publisher<Integer> createFailedFlowPublisher() {
    Flow.Processor<Integer, Integer> processor = createIdentityFlowProcessor(1);
    processor.onError(new IllegalStateException("the source failed"));
    return processor;
  }

  @Override
  public ExecutorService publisherExecutorService() {
    return executor;
  }

  @Override
  public Integer createElement(int element) {
    return element;
  }

  @Override
  public long maxSupportedSubscribers() {
    return 1;
  }
}
