"""The optional stage that asks a judge, such as a language model, about doubtful records."""
