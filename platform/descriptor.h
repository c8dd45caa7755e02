#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <utility>

namespace assay {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

  void close() {
    if (number_ >= 0) {
      ::close(std::exchange(number_, -1));
    }
  }

  /// False, with errno set, if not everything could be written.
  bool write_all(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = ::write(number_, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) {
        return false;
      }
      bytes.remove_prefix(written < 0 ? 0 : written);
    }
    return true;
  }

  /// Appends what one read gives. False at the end of the file, or on an error.
  template <class String>
  bool read_into(String& target) const {
    char block[65536];
    ssize_t count = 0;
    do {
      count = ::read(number_, block, sizeof block);
    } while (count < 0 && errno == EINTR);
    target.append(block, count < 0 ? 0 : count);
    return count > 0;
  }

 private:
  int number_ = -1;
};

}  // namespace assay
