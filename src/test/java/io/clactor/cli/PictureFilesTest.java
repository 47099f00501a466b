package io.clactor.cli;

import static java.awt.image.DataBuffer.TYPE_BYTE;
import static java.awt.image.DataBuffer.TYPE_USHORT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PictureFilesTest {
  @TempDir Path folder;

  @Test
  void greyDeepAndTransparentPixelsKeepTheirValues() throws IOException {
    assertThat(read(Photos.flatPng(TYPE_BYTE, 0x50)).pixels()).containsOnly(0xFF505050);
    assertThat(read(Photos.flatPng(TYPE_USHORT, 0x5050)).pixels()).containsOnly(0xFF505050);
    assertThat(read(Photos.flatPng(TYPE_BYTE, 0x50, 0x80)).pixels()).containsOnly(0x80505050);
    assertThat(read(Photos.flatPng(TYPE_USHORT, 0x1010, 0x2020, 0x3030)).pixels())
        .containsOnly(0xFF102030);
    assertThat(read(Photos.flatPng(TYPE_BYTE, 0x10, 0x20, 0x30, 0x40)).pixels())
        .containsOnly(0x40102030);
  }

  @Test
  void magentaAndYellowInkAreRed() throws IOException {
    int pixel = read(Photos.flatCmykJpeg(255, 0, 0, 255)).at(8, 8);
    assertThat(pixel >> 16 & 255).isGreaterThan(200);
    assertThat(List.of(pixel >> 8 & 255, pixel & 255)).allMatch(channel -> channel < 70);
  }

  /** The stored picture is white in its top left corner, and grey in its top right one. */
  @ParameterizedTest
  @CsvSource({
    "1, 48, WGKK",
    "2, 48, GWKK",
    "3, 48, KKGW",
    "4, 48, KKWG",
    "5, 32, WKGK",
    "6, 32, KWKG",
    "7, 32, KGKW",
    "8, 32, GKWK"
  })
  void exifOrientationIsApplied(int orientation, int width, String corners) throws IOException {
    Picture stored = Picture.paint(48, 32, (x, y) -> y >= 16 ? 0 : x < 24 ? 0xFFFFFF : 0x808080);
    Picture seen = read(Photos.oriented(Photos.encode(stored, "jpeg"), orientation));
    assertThat(seen.width()).isEqualTo(width);
    assertThat(
            IntStream.of(seen.at(0, 0), seen.at(99, 0), seen.at(0, 99), seen.at(99, 99))
                .mapToObj(pixel -> String.valueOf("KGW".charAt((pixel & 255) / 86)))
                .collect(Collectors.joining()))
        .isEqualTo(corners);
  }

  @ParameterizedTest
  @ValueSource(strings = {"png", "jpeg"})
  void aTruncatedFileIsRefused(String format) throws IOException {
    byte[] whole = Photos.encode(Picture.generate(320, 240, 1), format);
    assertThatThrownBy(() -> read(Arrays.copyOf(whole, whole.length / 2)))
        .hasMessageContaining("cut short");
    assertThatThrownBy(() -> read(Arrays.copyOf(whole, 20))).isInstanceOf(IOException.class);
  }

  private Picture read(byte[] bytes) throws IOException {
    return PictureFiles.read(Files.write(folder.resolve("picture"), bytes));
  }
}
