// Rows of different lengths, laid end to end.
#pragma once
#include <fcntl.h>
#include <unistd.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "containers.hpp"
#include "span.hpp"

template <class Item>
class Ragged {
  public:
    Ragged(Span<Item> items, Span<uint64_t> starts) : items_(items), starts_(starts) {}
    Ragged(const Ragged&) = delete;
    ~Ragged() {
        if (file_ >= 0) close(file_);
    }

    // For the items of a large mapped file. The system maps the pages around each row that is touched, so that a few
    // thousand scattered rows would soon take as much memory as all of them.
    void read_from(const std::string& path, size_t offset) {
        offset_ = offset;
        if ((file_ = open(path.c_str(), O_RDONLY | O_CLOEXEC)) < 0) throw std::runtime_error(path + " cannot be read");
    }

    void prefetch_start(size_t row) const { __builtin_prefetch(&starts_[row]); }
    void prefetch(size_t row) const {
        if (file_ < 0) ::prefetch(items_.part(starts_, row));
    }

    // Returns what `use` makes of the row, which lasts only for that call.
    template <class Use>
    auto with_row(size_t row, Use use) const {
        Span<Item> own = items_.part(starts_, row);
        if (file_ < 0) return use(own);
        std::unique_ptr<Item[]> read(new Item[own.size()]);
        size_t bytes = own.size() * sizeof(Item);
        if (size_t(pread(file_, read.get(), bytes, off_t(offset_ + starts_[row] * sizeof(Item)))) != bytes)
            throw std::runtime_error("an index file cannot be read");
        return use(Span<Item>(read.get(), read.get() + own.size()));
    }

  private:
    Span<Item> items_;
    Span<uint64_t> starts_;
    int file_ = -1;
    size_t offset_ = 0;
};
