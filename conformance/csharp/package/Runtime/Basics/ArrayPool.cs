using System;
using System.Collections.Generic;

namespace Tightwire
{
    /// <summary>
    /// Recycles arrays by size, so that one huge frame does not make every pooled frame huge.
    /// </summary>
    internal sealed class ArrayPool<T>
    {
        public static readonly T[] None = new T[0];

        private const int SmallestLength = 16;

        private readonly Stack<T[]>[] bySizeClass = new Stack<T[]>[32];

        /// <summary>An array whose first `length` items are zero.</summary>
        public T[] Rent(int length)
        {
            if (length == 0) return None;
            int sizeClass = SizeClass(length);
            Stack<T[]> free = bySizeClass[sizeClass] ?? (bySizeClass[sizeClass] = new Stack<T[]>());
            if (free.Count == 0) return new T[1 << sizeClass];
            T[] array = free.Pop();
            Array.Clear(array, 0, array.Length);
            return array;
        }

        /// <summary>Swaps `array` for a longer one if need be. New items are zero.</summary>
        public void Reserve(ref T[] array, int length)
        {
            if (length <= array.Length) return;
            T[] longer = Rent(length);
            if (array.Length > 0) Array.Copy(array, longer, array.Length);
            Return(ref array);
            array = longer;
        }

        public void Return(ref T[] array)
        {
            if (array.Length > 0) bySizeClass[SizeClass(array.Length)].Push(array);
            array = None;
        }

        private static int SizeClass(int length) => Cell.Length((uint)Math.Max(length,
                                                                               SmallestLength)
                                                                - 1);
    }
}
