package io.clactor.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.ScopeOptions;
import io.clactor.command.Command;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.DeviceFixture;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.testng.ITestResult;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;

class ProcessorTckTest extends DeviceFixture {
  /** The TCK applies these only to a processor that takes several subscribers. */
  private static final List<String> FOR_MANY_SUBSCRIBERS =
      List.of(
          "required_mustRequestFromUpstreamForElementsThatHaveBeenRequestedLongAgo",
          "required_spec104_mustCallOnErrorOnAllItsSubscribersIfItEncountersANonRecoverableError");

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void passesEveryRequiredRule(boolean ordered) {
    DeviceStage<Integer, Integer> echo =
        DeviceStage.of(
            device(),
            ScopeOptions.defaults().withReservation(2, 4),
            (scope, n) -> {
              DeviceBuffer<int[]> x = scope.allocate(ElementType.INT, 1);
              scope.submit(Command.write(x, new int[] {n}));
              return scope.read(x).thenApply(values -> values[0]);
            });
    ProcessorRules.stage = () -> ordered ? echo : echo.unordered();
    ProcessorRules.executor = Executors.newFixedThreadPool(2);
    closeLater(ProcessorRules.executor::shutdownNow);
    TestListenerAdapter results = new TestListenerAdapter();
    TestNG testNg = new TestNG(false);
    testNg.setVerbose(0);
    testNg.setTestClasses(new Class<?>[] {ProcessorRules.class});
    testNg.addListener(results);
    testNg.run();

    assertThat(results.getConfigurationFailures()).isEmpty();
    assertThat(results.getFailedTests())
        .extracting(r -> r.getName() + ": " + r.getThrowable())
        .isEmpty();
    List<String> required =
        Stream.of(ProcessorRules.class.getMethods())
            .map(Method::getName)
            .filter(
                name ->
                    name.matches("(required|stochastic)_.*")
                        && !FOR_MANY_SUBSCRIBERS.contains(name))
            .toList();
    assertThat(required).hasSizeGreaterThan(30);
    assertThat(results.getPassedTests()).extracting(ITestResult::getName).containsAll(required);
  }
}
