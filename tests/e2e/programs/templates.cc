// Deeply inlined C++, with lambdas and internal linkage, for comparing symbolizers.
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace {
struct Word {
    std::string text;
    int count;
};

std::vector<Word> rank(const std::map<std::string, int> &counts) {
    std::vector<Word> words;
    for (const auto &[text, count] : counts)
        words.push_back({text, count});
    std::sort(words.begin(), words.end(),
              [](const Word &left, const Word &right) { return left.count > right.count; });
    return words;
}
} // namespace

int main(int count, char **arguments) {
    std::map<std::string, int> counts;
    std::unordered_map<size_t, int> lengths;
    for (int i = 0; i < count; i++)
        counts[arguments[i]]++;
    for (const Word &word : rank(counts))
        lengths[word.text.size()] += word.count;
    std::printf("%zu\n", lengths.size());
}
