package io.clactor.cli;

import static java.awt.image.DataBuffer.TYPE_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.testing.ChildJvm;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoCommandTest {
  @TempDir Path temp;

  @Test
  void filtersGeneratedPicturesByDefault() {
    Run run = Run.of("demo", "-o", temp);
    assertThat(run.err()).isEmpty();
    assertThat(run.exitCode()).isZero();
    assertThat(run.out()).contains("Device: ", "8 filtered, equal to plain Java", "megapixels/s");
    assertThat(temp.toFile().list()).hasSize(16);
  }

  @Test
  void aStepIsBlurredOutlinedAndTraced() throws IOException {
    Path step =
        Files.write(
            temp.resolve("step.png"),
            Photos.encode(Picture.paint(8, 1, (x, y) -> x < 4 ? 0 : 0x202020), "png"));
    assertThat(Run.of("demo", "-o", temp, "--trace", temp.resolve("trace.json"), step).exitCode())
        .isZero();
    assertThat(temp.resolve("trace.json")).content().contains("traceEvents", "blur", "edges");
    assertThat(greys("step-blur.png")).containsExactly(0, 0, 2, 10, 22, 30, 32, 32);
    assertThat(greys("step-edges.png")).containsExactly(0, 8, 40, 80, 80, 40, 8, 0);
  }

  @Test
  void badFilesAreNamedAndTheRestGoOnUnderNamesOfTheirOwn() throws IOException {
    Path photos = temp.resolve("my photos");
    Path output = photos.resolve("out");
    byte[] jpeg = Photos.encode(Picture.generate(333, 77, 1), "jpeg");
    Files.createDirectories(photos.resolve("trip"));
    Files.write(photos.resolve("IMG.JPG"), jpeg);
    Files.write(photos.resolve("img.png"), Photos.flatPng(TYPE_BYTE, 1, 2, 3, 128));
    Files.write(photos.resolve("trip/IMG.jpeg"), jpeg);
    Files.write(photos.resolve("half.jpg"), Arrays.copyOf(jpeg, jpeg.length / 2));
    Files.writeString(photos.resolve("text.png"), "not a picture");
    Files.writeString(photos.resolve("._IMG.JPG"), "what macOS leaves beside a file");
    Files.writeString(photos.resolve("notes.txt"), "ignored");
    for (int round = 0; round < 2; round++) {
      Run run =
          Run.of(
              "demo", "-o", output, photos, photos.resolve("IMG.JPG"), temp.resolve("absent.jpg"));
      assertThat(run.exitCode()).isEqualTo(1);
      assertThat(run.err())
          .contains(
              "half.jpg: it is cut short",
              "text.png: it is not a PNG or JPEG",
              "absent.jpg: there is no",
              "3 failed");
      assertThat(run.out()).contains("3 filtered");
      assertThat(output.toFile().list())
          .hasSize(6)
          .contains("IMG-blur.png", "img-2-blur.png", "IMG-3-edges.png");
    }
  }

  @Test
  void anInputIsNeverOverwritten() throws IOException {
    byte[] png = Photos.encode(Picture.generate(20, 20, 1), "png");
    Files.write(temp.resolve("a.png"), png);
    Path lookalike = Files.write(temp.resolve("a-blur.png"), png);
    assertThat(Run.of("demo", "-o", temp, temp).out()).contains("2 filtered");
    assertThat(lookalike).hasBinaryContent(png);
  }

  @Test
  void anUnknownDeviceOrEmptyFolderFails() {
    Run unknown = Run.of("demo", "-o", temp, "--device", "no such card");
    assertThat(unknown.exitCode()).isEqualTo(1);
    assertThat(unknown.err()).contains("no such card");
    Run empty = Run.of("demo", "-o", temp, temp);
    assertThat(empty.exitCode()).isEqualTo(1);
    assertThat(empty.err()).contains("no PNG or JPEG files");
  }

  @Test
  void aFolderLargerThanTheHeapGoesThroughAndOneHugePictureIsRefused() throws Exception {
    byte[] png = Photos.encode(Picture.paint(1000, 1000, (x, y) -> 0), "png");
    for (int i = 0; i < 13; i++) {
      Files.write(temp.resolve(i + ".png"), png);
    }
    ByteBuffer.wrap(png).putInt(16, 30_000).putInt(20, 30_000); // The header's width and height.
    Files.write(temp.resolve("huge.png"), png);
    ChildJvm.Result result =
        ChildJvm.of(Main.class)
            .flag("-Xmx48m")
            .run("demo", "-o", temp.resolve("out").toString(), temp.toString());
    assertThat(result.output())
        .contains("13 filtered", "huge.png: it has 900000000 pixels", "1 failed");
  }

  private int[] greys(String name) throws IOException {
    return Arrays.stream(PictureFiles.read(temp.resolve(name)).pixels())
        .map(pixel -> pixel & 255)
        .toArray();
  }
}
