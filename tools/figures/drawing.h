/// @file
/// Boxes, lines and labels as SVG.
#pragma once

#include <fmt/format.h>

#include <string>

namespace kukri::figures {

struct Box {
  int x;
  int y;
  int width;
  int height;
};

/// Labels are the program's own, and hold no markup.
class Drawing {
 public:
  Drawing(int width, int height)
      : text_(fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                          R"(font-family="sans-serif" text-anchor="middle">)"
                          "\n"
                          R"(<rect width="{0}" height="{1}" fill="white"/>)"
                          "\n",
                          width, height)) {}

  void box(const Box& box, const char* fill, const std::string& text = "", int size = 12) {
    text_ += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}" stroke="#778"/>)", box.x, box.y,
                         box.width, box.height, fill) +
             "\n";
    if (!text.empty()) label(box.x + box.width / 2, box.y + (box.height + size) / 2 - 2, text, size);
  }

  void label(int x, int y, const std::string& text, int size = 13) {
    text_ += fmt::format(R"(<text x="{}" y="{}" font-size="{}">{}</text>)", x, y, size, text) + "\n";
  }

  void line(int x1, int y1, int x2, int y2) {
    text_ += fmt::format(R"(<path d="M{} {}L{} {}" stroke="#445" stroke-dasharray="4 3"/>)", x1, y1, x2, y2) + "\n";
  }

  std::string svg() const { return text_ + "</svg>\n"; }

 private:
  std::string text_;
};

/// Eight pale colours in turn.
inline const char* colour(int index) {
  constexpr const char* kColours[] = {"#a8cbf0", "#f8cf9a", "#b5e0b0", "#f3b3b3",
                                      "#d5c3ec", "#f5eca0", "#a9e2e0", "#d9d9d9"};
  return kColours[index % 8];
}

}  // namespace kukri::figures
