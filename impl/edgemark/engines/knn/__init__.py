"""Nearest-neighbour graphs by random projection trees and neighbour descent, over ranks and threads."""
