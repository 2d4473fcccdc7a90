// Draws the manual's diagrams into a folder. The swizzles and the fragments come from the library's own functions.
#include <kukri/config/complete.h>
#include <kukri/schedule/swizzle.h>
#include <kukri/util/files.h>

#include "drawing.h"

namespace kukri::figures {
namespace {

Blueprint blueprint_of(const Config& config) {
  const MatrixType rows{DataType::BF16, RowMajor};
  const Signature signature{
      .a = rows, .b = {DataType::BF16, ColumnMajor}, .port_count = 1, .ports = {{PortKind::Store, rows}}};
  return make_blueprint(complete(config, signature), signature);
}

Drawing tile_hierarchy() {
  struct Level {
    GridShape parts;
    const char* name;
    const char* content;
  };
  constexpr Level kLevels[] = {{{4, 4}, "D", "units, in a swizzle's order"},
                               {{2, 1}, "A unit: one cluster", "tiles that share B"},
                               {{8, 1}, "A tile: one team", "128 x 256, a strip to a warp"},
                               {{1, 32}, "A strip: one warp", "16 x 256, in atoms"},
                               {{16, 4}, "An atom", "16 x 8, four sums to a lane"}};
  Drawing drawing(920, 215);
  for (int level = 0; const auto& [parts, name, content] : kLevels) {
    const int x = 25 + 184 * level;
    const int height = level == 2 ? 64 : level == 3 ? 16 : 128;
    const Box part{x, 104 - height / 2, (level == 4 ? 64 : 128) / parts.n, height / parts.m};
    const int indent = level == 4 ? 32 : 0;
    for (int i = 0; i < parts.m * parts.n; ++i) {
      const bool chosen = i == parts.n - 1 || (level == 4 && i == 35);
      drawing.box({x + indent + i % parts.n * part.width, part.y + i / parts.n * part.height, part.width, part.height},
                  chosen ? colour(1) : colour(0));
    }
    drawing.label(x + 64, 24, name);
    drawing.label(x + 64, 194, content, 12);
    const int next_height = level == 1 ? 64 : level == 2 ? 16 : 128;
    for (int side = 0; side < 2 && level < 4; ++side)
      drawing.line(x + 128, part.y + side * part.height, x + (level == 3 ? 216 : 184),
                   104 + (2 * side - 1) * next_height / 2);
    ++level;
  }
  return drawing;
}

/// A sketch with four stages and tiles of six steps. A colour is a tile, and a number a stage.
void draw_timeline(Drawing& drawing, int top, int teams) {
  constexpr int kStages = 4;
  constexpr int kSteps = 6;
  constexpr int kLoad = 18;
  constexpr int kStep = 28;
  constexpr int kEpilogue = 76;
  drawing.label(460, top,
                teams == 1 ? "One team (cooperative): the tensor cores rest during each epilogue"
                           : "Two teams (ping-pong): one multiplies while the other stores");
  drawing.label(50, top + 28, "Producer");
  int emptied[kStages]{};
  int team_free[2]{};
  int loading = 100;
  int multiplying = 0;
  for (int step = 0; step < 3 * kSteps; ++step) {
    const int tile = step / kSteps;
    const int y = top + 40 + 30 * (tile % teams);
    loading = std::max(loading, emptied[step % kStages]) + kLoad;
    multiplying = emptied[step % kStages] = std::max({multiplying, loading, team_free[tile % teams]}) + kStep;
    drawing.box({loading - kLoad, top + 10, kLoad, 24}, colour(tile), std::to_string(step % kStages));
    drawing.box({multiplying - kStep, y, kStep, 24}, colour(tile), std::to_string(step % kStages));
    if (step % kSteps != kSteps - 1) continue;
    drawing.box({multiplying, y, kEpilogue, 24}, "white", "epilogue");
    team_free[tile % teams] = multiplying + kEpilogue;
    if (tile < teams) drawing.label(50, y + 18, fmt::format("Team {}", tile));
  }
}

Drawing pipeline() {
  Drawing drawing(920, 260);
  draw_timeline(drawing, 22, 1);
  draw_timeline(drawing, 122, 2);
  drawing.label(
      460, 246,
      "Time runs to the right. A colour is an output tile, and a number the stage that is filled or multiplied.", 12);
  return drawing;
}

Drawing swizzles() {
  static constexpr GridShape kGrid{8, 8};
  constexpr int kCell = 28;
  Drawing drawing(920, 290);
  const auto draw_order = [&](int x, const auto& swizzle, const char* name) {
    drawing.label(x + 4 * kCell, 22, name);
    drawing.label(x + 4 * kCell, 278, "A colour is a wave of 16 tiles.", 12);
    for (int i = 0; i < kGrid.m * kGrid.n; ++i) {
      const Coord at = swizzle(i, kGrid);
      drawing.box({x + at.n * kCell, 34 + at.m * kCell, kCell, kCell}, colour(i / 16), std::to_string(i));
    }
  };
  draw_order(30, LinearSwizzle{}, "LinearSwizzle");
  draw_order(330, BandedSwizzle{.band = 4}, "BandedSwizzle, with bands of 4");

  const TileLayout layout = blueprint_of({.tile = {128, 256, 64}}).a.layout;
  drawing.label(762, 22, "TileLayout, in shared memory");
  drawing.label(762, 278, "Where each 16 bytes of eight lines lie.", 12);
  for (int i = 0; i < 64; ++i) {
    const auto unit = static_cast<int>(layout.offset(i / 8, i % 8 * 8) / 16);
    drawing.box({650 + unit % 8 * kCell, 34 + unit / 8 * kCell, kCell, kCell}, colour(i % 8), std::to_string(i % 8));
  }
  return drawing;
}

void draw_fragment(Drawing& drawing, int x, const Config& config, const char* name) {
  constexpr int kWidth = 17;
  constexpr int kHeight = 14;
  const FragmentLayout fragment = blueprint_of(config).accumulators;
  drawing.label(x + 12 * kWidth, 22, name);
  for (int i = 0; i < 32 * fragment.warps.m * fragment.warps.n * fragment.size(); ++i) {
    const int thread = i / fragment.size();
    const Coord at = fragment.coord(thread, i % fragment.size());
    if (at.m >= 32 || at.n >= 24) continue;
    drawing.box({x + at.n * kWidth, 34 + at.m * kHeight, kWidth, kHeight}, thread == 0 ? "#fff" : colour(thread / 32),
                std::to_string(thread % 32), 9);
  }
}

Drawing fragments() {
  Drawing drawing(920, 515);
  draw_fragment(drawing, 25, {.tile = {128, 256, 64}}, "wgmma");
  draw_fragment(drawing, 485, {.tile = {32, 32, 32}, .thread_tile = {2, 4}}, "FMA, with thread_tile = {2, 4}");
  drawing.label(460, 503, "The lane that holds each sum in a tile's corner. A colour is a warp, and white is thread 0.",
                12);
  return drawing;
}

/// Eight places of a 3 x 3 filter, from the second row's third on, over 7 x 7 pixels with a stride of 2 and padding.
void draw_tap(Drawing& drawing, int x, Coord tap) {
  constexpr int kCell = 22;
  constexpr int kFirst = 6;
  drawing.label(x + 210, 22, fmt::format("The step for tap ({}, {})", tap.m, tap.n));
  drawing.label(x + 99, 254, "The image, in its padding", 12);
  drawing.label(x + 345, 254, "The tile of A: rows x channels", 12);
  for (int i = 0; i < 81; ++i) {
    const bool is_padding = i / 9 % 8 == 0 || i % 9 % 8 == 0;
    drawing.box({x + i % 9 * kCell, 36 + i / 9 * kCell, kCell, kCell}, is_padding ? colour(7) : "white");
  }
  for (int row = 0; row < 8; ++row) {
    const Coord at{(kFirst + row) / 4 * 2 + tap.m, (kFirst + row) % 4 * 2 + tap.n};
    const bool is_padding = at.m % 8 == 0 || at.n % 8 == 0;
    const char* const fill = colour(is_padding ? 3 : 0);
    drawing.box({x + at.n * kCell, 36 + at.m * kCell, kCell, kCell}, fill, std::to_string(row));
    drawing.box({x + 250, 47 + row * kCell, kCell, kCell}, "white", std::to_string(row));
    drawing.box({x + 272, 47 + row * kCell, 148, kCell}, fill,
                is_padding ? "zeros" : fmt::format("pixel ({}, {})", at.m - 1, at.n - 1));
  }
}

Drawing convolution() {
  Drawing drawing(920, 295);
  draw_tap(drawing, 20, {0, 0});
  draw_tap(drawing, 480, {1, 2});
  drawing.label(
      460, 282,
      "A tile's rows are successive places of the filter, here with a stride of 2. Each tap shifts them all alike.",
      12);
  return drawing;
}

}  // namespace
}  // namespace kukri::figures

int main(int count, char** arguments) try {
  using namespace kukri;
  if (count != 2) throw std::runtime_error("give the folder to write into");
  const std::filesystem::path folder = arguments[1];
  util::write_file(folder / "tile-hierarchy.svg", figures::tile_hierarchy().svg());
  util::write_file(folder / "pipeline.svg", figures::pipeline().svg());
  util::write_file(folder / "swizzles.svg", figures::swizzles().svg());
  util::write_file(folder / "fragments.svg", figures::fragments().svg());
  util::write_file(folder / "convolution.svg", figures::convolution().svg());
} catch (const std::exception& error) {
  std::fprintf(stderr, "kukri_diagrams: %s\n", error.what());
  return 1;
}
