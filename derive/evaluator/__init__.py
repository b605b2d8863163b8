"""The second opinion: values of syntax trees at sampled points. It shares no rewriting with the algebra."""
