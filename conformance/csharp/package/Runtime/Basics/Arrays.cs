using System;

namespace Tightwire
{
    internal static class Arrays
    {
        /// <summary>Grows `array` to at least `length` items, and keeps its content.</summary>
        public static void Reserve<T>(ref T[] array, int length)
        {
            if (length > array.Length) Array.Resize(ref array, Math.Max(length, 2 * array.Length));
        }

        /// <summary>A heapsort, because Mono's Array.Sort makes garbage.</summary>
        public static void Sort(long[] keys, int count)
        {
            for (int root = count / 2 - 1; root >= 0; root--)
            {
                SiftDown(keys, root, keys[root], count);
            }
            for (int last = count - 1; last > 0; last--)
            {
                long displaced = keys[last];
                keys[last] = keys[0];
                SiftDown(keys, 0, displaced, last);
            }
        }

        /// <summary>The index of the first of `count` sorted keys that is `key` or more.</summary>
        public static int LowerBound(long[] keys, int count, long key)
        {
            int low = 0, high = count;
            while (low < high)
            {
                int middle = (low + high) / 2;
                if (keys[middle] < key)
                    low = middle + 1;
                else
                    high = middle;
            }
            return low;
        }

        private static void SiftDown(long[] keys, int hole, long key, int count)
        {
            for (int child = 2 * hole + 1; child < count; child = 2 * hole + 1)
            {
                if (child + 1 < count && keys[child + 1] > keys[child]) child++;
                if (keys[child] <= key) break;
                keys[hole] = keys[child];
                hole = child;
            }
            keys[hole] = key;
        }
    }
}
