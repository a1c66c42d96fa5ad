using System;
using System.Text;

namespace Tightwire
{
    /// <summary>Bytes as the adapter protocol spells them.</summary>
    internal static class Hex
    {
        private const string Digits = "0123456789abcdef";

        public static byte[] Parse(string word)
        {
            if (word == "-") return new byte[0];
            if (word.Length % 2 != 0) throw new FormatException("An odd number of hex digits");
            var bytes = new byte[word.Length / 2];
            for (int i = 0; i < bytes.Length; i++)
            {
                bytes[i] = (byte)(Value(word[2 * i]) << 4 | Value(word[2 * i + 1]));
            }
            return bytes;
        }

        public static void Append(StringBuilder line, string prefix, Bytes bytes)
        {
            line.Append(prefix);
            if (bytes.Length == 0) line.Append('-');
            var text = new char[2 * bytes.Length];
            for (int i = 0; i < bytes.Length; i++)
            {
                text[2 * i] = Digits[bytes[i] >> 4];
                text[2 * i + 1] = Digits[bytes[i] & 15];
            }
            line.Append(text);
        }

        private static int Value(char digit)
        {
            if (digit >= '0' && digit <= '9') return digit - '0';
            if (digit >= 'a' && digit <= 'f') return digit - 'a' + 10;
            throw new FormatException("Not a hex digit");
        }
    }
}
