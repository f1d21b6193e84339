// Makes the mistake that its argument names, for a sanitizer to report.

#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

int main(int argc, char** argv) {
  const std::string_view mistake = argv[1];
  [[maybe_unused]] static volatile int value = 0;
  if (mistake == "overrun") value = *std::vector<int>(argc).end();
  if (mistake == "overflow") value = INT_MAX - 1 + argc;
  if (mistake == "empty") value = *std::optional<int>();
  if (mistake == "leak") {
    for (int i = 0; i < 100; ++i) {
      [[maybe_unused]] const int* volatile lost = new int;
    }
    std::_Exit(0);
  }
  if (mistake == "race") {
    const std::jthread other([] { value = 1; });
    value = 2;
  }
  std::fputs("survived\n", stderr);
  ::pause();
}
