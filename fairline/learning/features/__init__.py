"""Operations that prepare a table for learning."""
