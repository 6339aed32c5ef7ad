from torch import nn


class SentimentRNN(nn.Module):
    def __init__(self, vocab_size, embed_dim=64, hidden=64):
        super().__init__()
        self.embed = nn.Embedding(vocab_size, embed_dim)
        self.lstm = nn.LSTM(embed_dim, hidden, bidirectional=True)
        self.head = nn.Linear(hidden * 2, 1)

    def forward(self, tokens):
        h_n = self.lstm(self.embed(tokens.T))[1][0]  # (direction, review, unit)
        return self.head(h_n.transpose(0, 1).flatten(1)).flatten()
