// A row of features for each token of a pair, which the network reads. Like the pair's own, none names a word.
#pragma once
#include "score/evidence.hpp"

FeatureNames token_feature_names();

// The offer's tokens, and then the product's.
Matrix token_features(const Evidence& evidence, size_t row);
