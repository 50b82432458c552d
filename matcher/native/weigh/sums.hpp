// Columns of numbers, added up by key.
#pragma once
#include <array>
#include <cstdint>
#include <vector>

// Multiplying by it spreads numbers evenly, and keeps them apart.
constexpr uint64_t SPREAD = 0x9e3779b97f4a7c15;

// No key may be 0.
template <size_t COLUMNS>
class Sums {
  public:
    using Row = std::array<double, COLUMNS>;

    const Row& operator[](uint64_t key) const { return slots_[place(key)].row; }

    // Returns whether the key is new.
    bool add(uint64_t key, const Row& row) {
        if (4 * used_ >= 3 * slots_.size()) grow();
        Slot& slot = slots_[place(key)];
        bool is_new = !slot.key;
        slot.key = key, used_ += is_new;
        for (size_t n = 0; n < COLUMNS; ++n) slot.row[n] += row[n];
        return is_new;
    }

  private:
    struct Slot {
        uint64_t key = 0;
        Row row{};
    };

    size_t place(uint64_t key) const {
        size_t at = key * SPREAD >> shift_;
        while (slots_[at].key && slots_[at].key != key) at = (at + 1) & (slots_.size() - 1);
        return at;
    }

    void grow() {
        std::vector<Slot> old(2 * slots_.size());
        old.swap(slots_), --shift_;
        for (const Slot& slot : old)
            if (slot.key) slots_[place(slot.key)] = slot;
    }

    int shift_ = 60;
    std::vector<Slot> slots_{size_t(1) << (64 - shift_)};
    size_t used_ = 0;
};
