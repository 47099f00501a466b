package io.clactor.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class FramePipelineTest {
  private static final int WIDTH = 320;
  private static final int HEIGHT = 200;

  @Test
  void findsTheEdgesOfEveryFrameOfAFile(@TempDir Path directory) throws IOException {
    byte[] video = new byte[40 * WIDTH * HEIGHT];
    SplittableRandom random = new SplittableRandom(5);
    for (int i = 0; i < video.length; i++) {
      video[i] = (byte) (100 + random.nextInt(60));
    }
    String input = Files.write(directory.resolve("in.gray"), video).toString();
    Path output = directory.resolve("out.gray");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> FramePipeline.main(new String[] {"320", "200", input, input}));

    FramePipeline.main(new String[] {"320", "200", input, output.toString()});

    byte[] expected = new byte[video.length];
    for (int i = 0; i < video.length; i++) {
      expected[i] = sobel(video, i - i % (WIDTH * HEIGHT), i % WIDTH, i / WIDTH % HEIGHT);
    }
    assertThat(Arrays.mismatch(Files.readAllBytes(output), expected)).isEqualTo(-1);
  }

  private static byte sobel(byte[] video, int frame, int x, int y) {
    int gx = 0;
    int gy = 0;
    for (int dy = -1; dy <= 1; dy++) {
      for (int dx = -1; dx <= 1; dx++) {
        int row = Math.max(0, Math.min(HEIGHT - 1, y + dy));
        int pixel =
            Byte.toUnsignedInt(
                video[frame + row * WIDTH + Math.max(0, Math.min(WIDTH - 1, x + dx))]);
        gx += pixel * dx * (2 - Math.abs(dy));
        gy += pixel * dy * (2 - Math.abs(dx));
      }
    }
    return (byte) Math.min(255, Math.abs(gx) + Math.abs(gy));
  }
}
