"""The three ways to run supersteps on the CPU: dense, frontier and general. What a program promises picks one."""
