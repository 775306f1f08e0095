"""The programs that Googol is compared with, each tuned as an expert would."""
