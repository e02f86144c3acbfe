import unittest

from calc import add


class Add(unittest.TestCase):
    def test_positive(self):
        self.assertEqual(add(7, 4), 11)

    def test_negative(self):
        self.assertEqual(add(-2, -6), -8)
