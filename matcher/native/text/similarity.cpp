#include "text/similarity.hpp"

double partial_similarity(View part, View text) {
    Pattern pattern(part);
    int length = count_of(part), size = count_of(text);
    double best = 0;
    for (int end = 1; end < size; ++end)
        if (pattern.has(text[end - 1])) best = std::max(best, pattern.similarity(slice(text, end - length, end)));
    for (int start = std::max(size - length, 0); start < size; ++start)
        if (pattern.has(text[start])) best = std::max(best, pattern.similarity(text.substr(start)));
    return best;
}
